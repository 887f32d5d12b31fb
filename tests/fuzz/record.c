// The record of a failed run, through the reader, the blame and the rules. No public function takes
// one, since gpuvet_run() makes its own.
#include "api/check.h"
#include "input.h"
#include "io/host.h"
#include "report/report.h"
#include "scan/kernels.h"
#include "trace/trace.h"

typedef struct {
    const char *file, *root;
} Recorded;

static void write_text(Page *page, const void *report)
{
    write_run(page, report);
}

static const Error *judge_record(const void *given, gpuvet_result *result)
{
    const Recorded *recorded = given;
    Arena *arena = result->arena;
    Text bytes = {.arena = arena};
    TRY(stream_read(arena, recorded->file, MAX_OUTPUT_TAIL, &bytes));
    Run *run = NEW(arena, Run);
    *run =
        (Run){.ending.status = 1, .record = record_read(arena, text_string(&bytes), bytes.length)};
    PUSH(arena, &run->command, "app");

    gpuvet_check_options options = {.gpus = (const char *[]){"8.6", NULL}};
    gpuvet_host confined = {sizeof confined, recorded->root, (const char *[]){NULL}};
    Host *host = NEW(arena, Host);
    KernelLookup facts = kernel_lookup_from_files(arena);
    RunJudging judging = {&(Policy){&facts}, NEW(arena, Machines)};
    TRY(take_host(arena, &confined, host));
    TRY(read_named_machines(arena, &options, host, (Machines *)judging.machines));
    TRY(read_scan_options(arena, &options, host, &judging.scan));
    RunReport *report = NEW(arena, RunReport);
    report->has_command = true;
    TRY(judge_runs(arena, &judging, &(Runs){run, 1, 1}, report));
    set_check_result(result, &report->check, 0);
    put_run(result->document, report);
    result->answer = report;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *judge_record_file(const char *file, const char *root, gpuvet_result **result)
{
    return ask(judge_record, &(Recorded){file, root}, result);
}
