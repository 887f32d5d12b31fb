// The result of `check`, in the formats that CI systems read.
#include "report/causes.h"
#include "report/finding.h"
#include "report/parts.h"
#include "report/places.h"
#include "report/report.h"

enum { MAX_NAMED_PLACES = 8 };

static Alert alert_of(Arena *arena, const CheckReport *report, const Cause *cause)
{
    const Finding *finding = cause_finding(cause);
    Strings places = {0};
    EACH (occurrence, &cause->occurrences)
        PUSH(arena, &places, place_title(arena, occurrence->judgement));
    Page page = blank_page(arena);
    page_line(&page, "%s", finding->message);
    page_field(&page, "on", str_join_some(arena, &places, MAX_NAMED_PLACES));
    write_finding_fields(&page, finding);
    bool passes = verdict_passes(finding->effect, report->fails_on_jit);
    return (Alert){rule_text(finding->rule),
                   passes ? MIN(finding->severity, SEVERITY_WARNING) : SEVERITY_ERROR,
                   cause->occurrences.items[0].judgement->inventory->input, finding->files,
                   text_string(&page.text)};
}

void write_check_sarif(Page *page, const CheckReport *report)
{
    Causes causes = causes_of(page->arena, report, true);
    Alerts alerts = {0};
    EACH (cause, &causes)
        if (!cause_finding(*cause)->ignored) // GitHub shows a suppressed result as an open alert
            PUSH(page->arena, &alerts, alert_of(page->arena, report, *cause));
    write_sarif(page, &alerts, &report->unused_waivers);
}

static TestCase case_of(Arena *arena, const CheckReport *report, const Judgement *judgement)
{
    Verdict verdict = judgement->verdict;
    TestCase test = {judgement->inventory->input, place_title(arena, judgement),
                     verdict_passes(verdict, report->fails_on_jit) ? TEST_PASSED
                     : verdict == VERDICT_UNKNOWN                  ? TEST_UNDECIDED
                                                                   : TEST_FAILED,
                     verdict_name(verdict)};
    Page page = blank_page(arena);
    EACH (finding, &judgement->findings) {
        if (!test.message && !finding->ignored && finding->effect == verdict)
            test.message = finding->message;
        write_finding(&page, finding, NULL);
    }
    test.message = test.message ? test.message : test.type;
    test.lines = text_string(&page.text);
    return test;
}

void write_check_junit(Page *page, const CheckReport *report)
{
    TestCases cases = {0};
    EACH (judgement, &report->judgements)
        PUSH(page->arena, &cases, case_of(page->arena, report, judgement));
    write_junit(page, &cases, &report->unused_waivers);
}
