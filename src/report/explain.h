// The result of `explain`.
#pragma once

#include "model/blame.h"
#include "model/diagnosis.h"
#include "report/json.h"
#include "report/page.h"
#include "tables/rule_texts.h"

typedef struct {
    RuleTexts rules;
    enum { EXPLAIN_ALL, EXPLAIN_RULE, EXPLAIN_ERROR } question;
    Diagnosis diagnosis; // of an error
    Blame blame;         // for it
    const char *cause;   // the blame in words; NULL if it names nobody
    const Fix *fix;      // may be NULL
} Explanation;

void write_explain(Page *page, const Explanation *explanation);
void put_explain(Json document, const Explanation *explanation);
