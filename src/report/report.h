// Each command's result, as text (write_*) and as JSON (put_*).
#pragma once

#include "model/blame.h"
#include "model/build.h"
#include "model/check_report.h"
#include "model/comparison.h"
#include "model/devices.h"
#include "model/diagnosis.h"
#include "model/fix_plan.h"
#include "model/inspection.h"
#include "model/install.h"
#include "model/pick.h"
#include "model/run_report.h"
#include "model/stack_check.h"
#include "report/json.h"
#include "report/page.h"
#include "tables/tables.h"

// check.c: the result of `check`.

void write_check(Page *page, const CheckReport *report);
void put_check(Json document, const Judgements *judgements);
// "in 2 of 7 checks", of those that have the worst verdict.
const char *share_of_checks(Arena *arena, const Judgements *judgements);

// markdown.c: the result of `check`, for a CI summary or a bug report.

void write_check_markdown(Page *page, const CheckReport *report);

const char *markdown_escaped(Arena *arena, const char *raw);
// A block of code. The text begins and ends with a line break.
void write_verbatim(Page *page, const char *text);

// html.c: the result of `check`, as one page that loads nothing and has no script.

void write_check_html(Page *page, const CheckReport *report);
// Writes the styles and the heading. The caller must escape `answer` and `rest`.
void write_html_head(Page *page, Verdict colour, const char *answer, const char *rest);
void write_html_fields(Text *html, const Fields *fields);

// check_for_ci.c: the result of `check`, in the formats that CI systems read.

// An alert for each distinct finding of each input. Its level is "error" only if it fails the
// check.
void write_check_sarif(Page *page, const CheckReport *report);
// A test for each input on each GPU.
void write_check_junit(Page *page, const CheckReport *report);

// stack_check.c: `check --for`, as text and as JSON with the keys of `check`.

void write_stack_checks(Page *page, const StackChecks *checks);
void put_stack_checks(Json document, const StackChecks *checks);

// run.c: the result of `run`.

void write_run(Page *page, const RunReport *report);
void write_run_markdown(Page *page, const RunReport *report);
void write_run_html(Page *page, const RunReport *report);
void write_run_sarif(Page *page, const RunReport *report);
void write_run_junit(Page *page, const RunReport *report);
// Adds to the document of `check`.
void put_run(Json document, const RunReport *report);

// fix_plan.c: the result of `fix`.

void write_fix(Page *page, const FixReport *report);
void write_fix_markdown(Page *page, const FixReport *report);
void write_fix_html(Page *page, const FixReport *report);
void put_fix(Json document, const FixReport *report);

// explain.c: the result of `explain`.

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

// pick.c

// Written as a requirements file, in which everything but the pins is a comment.
void write_pick(Page *page, const Picking *picking);
void put_pick(Json document, const Picking *picking);

// inspect_text.c and inspect_json.c: the result of `inspect`.

void write_inspect(Page *page, const Inspections *inspections);
void put_inspect(Json document, const Inspections *inspections);

// diff.c: the result of `diff`.

void write_diff(Page *page, const Comparison *comparison);
void put_diff(Json document, const Comparison *comparison);
// "support was lost"
const char *diff_answer(const Comparison *comparison);

// diff_formats.c: the result of `diff` as pages, and in the formats that CI systems read.

void write_diff_markdown(Page *page, const Comparison *comparison);
void write_diff_html(Page *page, const Comparison *comparison);
void write_diff_sarif(Page *page, const Comparison *comparison);
void write_diff_junit(Page *page, const Comparison *comparison);

// machine.c: the result of `machine`.

void write_machines(Page *page, const Machines *machines);
void put_machines(Json document, const Machines *machines);

// devices.c: the result of `devices`.

void write_devices(Page *page, const DeviceList *list);
void put_devices(Json document, const DeviceList *list);

// find.c: what `find` found, for people, scripts and builds.

void write_find(Page *page, const Discovery *discovery);
void put_find(Json document, const Discovery *discovery);

// These print the winners only.
void write_find_shell(Page *page, const Discovery *discovery);
void write_find_cmake(Page *page, const Discovery *discovery);
void write_find_tensorflow(Page *page, const Discovery *discovery);

// facts.c: what `facts` says once it has written its file.

typedef struct {
    const char *input, *output, *sha256;
    size_t files, binaries;
    Strings unread; // each with its cause
} Saving;

void put_saving(Json document, const Saving *saving);
void write_saving(Page *page, const Saving *saving);

// show_text.c and show_json.c: a build, as `stamp` and `show` report it and as a stamp stores it.

// The stamp itself, in ASCII.
const char *stamp_json(Arena *arena, const Build *build, bool is_one_line);
void put_stamping(Json document, const Stamping *stamping);
void put_showing(Json document, const Showing *showing);
void write_stamping(Page *page, const Stamping *stamping);
void write_showing(Page *page, const Showing *showing);
