#include "api/check.h"
#include "report/report.h"

static void write_text(Page *page, const void *report)
{
    write_check(page, report);
}

static void write_markdown(Page *page, const void *report)
{
    write_check_markdown(page, report);
}

static void write_html(Page *page, const void *report)
{
    write_check_html(page, report);
}

static void write_sarif(Page *page, const void *report)
{
    write_check_sarif(page, report);
}

static void write_junit(Page *page, const void *report)
{
    write_check_junit(page, report);
}

void set_check_result(gpuvet_result *result, CheckReport *report, uint64_t flags)
{
    report->fails_on_jit = result->fails_on_jit = flags & GPUVET_CHECK_FAIL_ON_JIT;
    report->is_verbose = flags & GPUVET_CHECK_VERBOSE;
    put_check(result->document, &report->judgements);
    put_strings(result->document, "unused_waivers", &report->unused_waivers);
    result->answer = report;
    result->write_text = write_text;
    result->writers[GPUVET_FORMAT_MARKDOWN] = write_markdown;
    result->writers[GPUVET_FORMAT_HTML] = write_html;
    result->writers[GPUVET_FORMAT_SARIF] = write_sarif;
    result->writers[GPUVET_FORMAT_JUNIT] = write_junit;
}
