// The result of `run`.
#include "report/finding.h"
#include "report/parts.h"
#include "report/report.h"
#include "tables/tables.h"

enum { DETAIL_LINES = 24 };

static bool is_error(const RunReport *report, const Finding *finding)
{
    return !finding->ignored && (finding->severity == SEVERITY_ERROR ||
                                 (finding->effect == VERDICT_JIT && report->check.fails_on_jit));
}

static bool has_error(const RunReport *report)
{
    EACH (judgement, &report->check.judgements)
        EACH (finding, &judgement->findings)
            if (is_error(report, finding))
                return true;
    return false;
}

static bool has_unwaived_failure(const RunReport *report)
{
    EACH (judgement, &report->check.judgements)
        EACH (finding, &judgement->findings)
            if (finding->is_failure && !finding->ignored)
                return true;
    return false;
}

static const char *ending_text(Arena *arena, const Ending *ending)
{
    if (ending->start_error)
        return ending->start_error;
    if (ending->signal)
        return str_format(arena, "the command was ended by signal %d (%s)", ending->signal,
                          strsignal(ending->signal));
    return str_format(arena, "the command ended with status %d", ending->status);
}

static void write_ending(Page *page, const RunReport *report)
{
    const Ending *ending = &report->runs.items[0].ending;
    page_add(page, STYLE_BOLD, "gpuvet");
    if (report->node)
        page_add(page, STYLE_BOLD, ", rank %u on %s", report->rank, report->node);
    bool went_well = !ending->start_error && !ending->signal && !ending->status;
    page_line(page, ": %s%s", ending_text(page->arena, ending),
              went_well && has_error(report) ? ", but" : "");
}

static bool is_told_first(const Finding *finding)
{
    return (finding->is_failure && finding->severity != SEVERITY_ERROR) ||
           finding->rule == RULE_NOT_TRACED;
}

// A failure that is not a package's fault is shown before the verdict, which is only about the
// installed software. If there is no error to show, the verdict is left out, since `runs` would
// mislead.
static void write_failure(Page *page, const RunReport *report)
{
    CheckReport rest = report->check;
    rest.judgements = (Judgements){0};
    EACH (judgement, &report->check.judgements) {
        Judgement copy = *judgement;
        copy.findings = (Findings){0};
        EACH (finding, &judgement->findings) {
            if (!is_told_first(finding))
                PUSH(page->arena, &copy.findings, *finding);
            else if (!rest.judgements.count)
                write_finding(page, finding, NULL);
        }
        PUSH(page->arena, &rest.judgements, copy);
    }
    if (!has_error(report))
        return;
    const Machine *machine = report->check.judgements.items[0].machine;
    if (machine->is_live && machine->has_no_gpu) { // "fails with no GPU" would read as the cause
        write_check_details(page, &rest, DETAIL_LINES);
        return;
    }
    page_end_line(page);
    page->lines = 0; // so that the causes get the room that they have in `check`
    write_check(page, &rest);
}

// Whether the failure's fix is "another release", which only the trials of `gpuvet fix` can name.
static bool needs_search(const RunReport *report)
{
    EACH (finding, &report->check.judgements.items[0].findings)
        if (finding->is_failure && finding->severity == SEVERITY_ERROR && !finding->ignored &&
            finding->fix && finding->fix->kind == FIX_MOVE)
            return true;
    return false;
}

static void write_trials(Page *page, const Runs *runs)
{
    Strings imported = {0}, computed = {0};
    EACH (run, runs) {
        if (run->module && !run->ending.status)
            PUSH(page->arena, run->has_computation ? &computed : &imported, run->module);
    }
    page_end_line(page);
    if (computed.count)
        page_wrap(page,
                  str_format(page->arena, "Ran on this machine's GPU: %s.",
                             str_join(page->arena, &computed, ", ")),
                  2);
    if (imported.count)
        page_wrap(page,
                  str_format(page->arena, "Imported: %s.",
                             join_within(page->arena, &imported, 3 * (size_t)PAGE_WIDTH)),
                  2);
    if (!computed.count)
        page_line(page, "Nothing ran on a GPU.");
}

void write_run(Page *page, const RunReport *report)
{
    if (report->has_command)
        write_ending(page, report);
    if (!report->check.judgements.count || report->runs.items[0].ending.start_error)
        return;
    if (report->has_command && report->failures.count && !report->check.is_verbose)
        write_failure(page, report);
    else
        write_check(page, &report->check);
    if (!report->has_command)
        write_trials(page, &report->runs);
    else if (needs_search(report))
        page_line(page, "`gpuvet fix --download -- COMMAND` can search for releases that work.");
}

// The findings, with effects that say whether each is a problem of this run. The program's own
// exception is one, and a lack of GPU code that the program did not miss is not.
static Findings findings_of_command(Arena *arena, const RunReport *report, const Findings *all)
{
    Findings findings = {0};
    const char *start_error = report->runs.items[0].ending.start_error;
    if (start_error) {
        PUSH(arena, &findings,
             {RULE_PROGRAM_FAILED, SEVERITY_ERROR, VERDICT_FAILS, .message = start_error});
        return findings;
    }
    APPEND(arena, &findings, all);
    EACH (finding, &findings)
        if (!is_error(report, finding))
            finding->effect =
                finding->is_failure && !finding->ignored ? VERDICT_FAILS : VERDICT_RUNS;
    return findings;
}

// The report for SARIF and JUnit, which must fail exactly when the JSON's `has_problem` is true.
static CheckReport report_for_gate(Arena *arena, const RunReport *report)
{
    CheckReport gate = report->check;
    if (!report->has_command)
        return gate;
    gate.judgements = (Judgements){0};
    APPEND(arena, &gate.judgements, &report->check.judgements);
    EACH (judgement, &gate.judgements) {
        judgement->findings = findings_of_command(arena, report, &judgement->findings);
        judgement->verdict = VERDICT_RUNS;
        EACH (finding, &judgement->findings)
            if (!finding->ignored)
                judgement->verdict = MAX(judgement->verdict, finding->effect);
    }
    return gate;
}

// The report for Markdown and HTML, which lead with the command's failure if there was one.
static CheckReport report_for_reader(Arena *arena, const RunReport *report)
{
    const Ending *ending = &report->runs.items[0].ending;
    if (!report->has_command || !(ending->start_error || has_unwaived_failure(report)))
        return report->check;
    CheckReport shown = report_for_gate(arena, report);
    // The table is about the installed software, which the program's own error does not fail.
    for (size_t i = 0; i < shown.judgements.count; i++)
        shown.judgements.items[i].verdict = report->check.judgements.items[i].verdict;
    shown.failure = ending->start_error || ending->signal || ending->status
                        ? ending_text(arena, ending)
                        : "a part of the command failed, although it ended with status 0";
    return shown;
}

void write_run_markdown(Page *page, const RunReport *report)
{
    CheckReport shown = report_for_reader(page->arena, report);
    write_check_markdown(page, &shown);
}

void write_run_html(Page *page, const RunReport *report)
{
    CheckReport shown = report_for_reader(page->arena, report);
    write_check_html(page, &shown);
}

void write_run_sarif(Page *page, const RunReport *report)
{
    CheckReport gate = report_for_gate(page->arena, report);
    write_check_sarif(page, &gate);
}

void write_run_junit(Page *page, const RunReport *report)
{
    CheckReport gate = report_for_gate(page->arena, report);
    write_check_junit(page, &gate);
}

void put_run(Json document, const RunReport *report)
{
    const Run *first = report->runs.items;
    if (!report->check.judgements.count) {
        put_string(document, "verdict", NULL);
        put_list(document, "results");
        put_list(document, "unused_waivers");
    }
    put_strings(document, "command", report->has_command ? &first->command : &(Strings){0});
    put_optional_number(document, "status", report->has_command, (uint64_t)first->ending.status);
    put_optional_number(document, "signal", report->has_command && first->ending.signal,
                        (uint64_t)first->ending.signal);
    put_optional_number(document, "rank", report->node, report->rank);
    put_bool(document, "has_problem",
             first->ending.start_error || has_error(report) || has_unwaived_failure(report));
    Json list = put_list(document, "imports");
    EACH (run, &report->runs) {
        if (!run->module)
            continue;
        Json item = put_object(list, NULL);
        put_string(item, "module", run->module);
        put_bool(item, "computed", run->has_computation);
        put_number(item, "status", (uint64_t)run->ending.status);
    }
}
