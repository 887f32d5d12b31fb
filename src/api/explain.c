#include "report/explain.h"

#include "api/call.h"
#include "tables/runtime_errors.h"

static void write_text(Page *page, const void *explanation)
{
    write_explain(page, explanation);
}

static const Error *explain(const void *text, gpuvet_result *result)
{
    Arena *arena = result->arena;
    Explanation *explanation = NEW(arena, Explanation);
    Rule rule;
    if (!text) {
        for (rule = 0; rule < RULE_COUNT; rule++)
            PUSH(arena, &explanation->rules, rule_text(rule));
    } else if (rule_from_id(arena, text, &rule)) {
        explanation->question = EXPLAIN_RULE;
        PUSH(arena, &explanation->rules, rule_text(rule));
    } else {
        *explanation = (Explanation){rules_behind_error(arena, text), EXPLAIN_ERROR};
    }
    if (!explanation->rules.count)
        return error_new(arena, ERROR_USAGE,
                         "'%.80s' is neither a rule nor an error that one predicts; `gpuvet "
                         "explain` lists the rules",
                         (const char *)text);
    put_explain(result->document, explanation);
    result->answer = explanation;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_explain(const char *text, gpuvet_result **result)
{
    return ask(explain, text, result);
}
