// `run`: traces a command, or the import of each package, and judges what happened.
#include <sys/utsname.h>

#include "api/check.h"
#include "base/failed_reads.h"
#include "base/path.h"
#include "report/report.h"
#include "rules/failure.h"
#include "scan/kernels.h"
#include "scan/locate.h"
#include "tables/libraries.h"
#include "trace/trace.h"

static void write_text(Page *page, const void *report)
{
    write_run(page, report);
}

static void write_markdown(Page *page, const void *report)
{
    write_run_markdown(page, report);
}

static void write_html(Page *page, const void *report)
{
    write_run_html(page, report);
}

static void write_sarif(Page *page, const void *report)
{
    write_run_sarif(page, report);
}

static void write_junit(Page *page, const void *report)
{
    write_run_junit(page, report);
}

// Reads the rank from the variables of Open MPI, MPICH or Slurm. A batch script has SLURM_PROCID
// too, so the size is taken from the job step, which only srun sets.
static void find_rank(Arena *arena, const Host *host, RunReport *report)
{
    static const char *const pairs[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    struct utsname system = {0};
    uname(&system);
    EACH_ROW (pair, pairs) {
        const char *rank = host_variable(host, (*pair)[0]), *size = host_variable(host, (*pair)[1]);
        if (report->node || !rank || !size || strtoul(size, NULL, 10) < 2)
            continue;
        report->rank = (uint32_t)strtoul(rank, NULL, 10);
        report->node = str_copy(arena, system.nodename);
    }
}

// Whether a file was found but did not load, and no later attempt loaded it.
static bool has_failed_load(Arena *arena, const Record *record)
{
    Map opened = {0};
    for (int pass = 0; pass <= 1; pass++)
        EACH (process, &record->processes)
            EACH (load, &(*process)->loads) {
                const RecordedFile *root = (*load)->files.items;
                bool is_file_named = root->path || strchr(root->name, '/');
                if ((*load)->outcome == LOAD_OPENED)
                    map_add(arena, &opened, root->name);
                else if (pass && is_file_named && !map_get(&opened, root->name))
                    return true;
            }
    return false;
}

static bool went_well(Arena *arena, const Run *run)
{
    return !run_has_failed(run) && !run_lost_worker(run) && !has_failed_load(arena, &run->record);
}

// Whether the run was traced, and used no installed package and no vendor's library.
static bool left_gpus_alone(const Run *run)
{
    EACH (process, &run->record.processes)
        EACH (load, &(*process)->loads)
            EACH (file, &(*load)->files) {
                const char *name = path_name(file->name);
                if (strstr(file->name, "-packages/") || library_name(name).info ||
                    is_driver_library(name))
                    return false;
            }
    return run->record.processes.count && !run->record.modules.count && !run->unseen.count;
}

static bool names_machines(const gpuvet_check_options *options)
{
    return (options->gpus && *options->gpus) || (options->on && *options->on) || options->machines;
}

typedef struct {
    gpuvet_run_options run;
    gpuvet_check_options check;
    Host host;
    Policy policy;
    Machines machines;
    RunJudging judging;
} RunSetup;

static const Error *read_request(Arena *arena, const void *given, RunSetup *request)
{
    TRY(take_options(arena, given, &request->run, sizeof request->run));
    TRY(check_flags(arena, request->run.flags,
                    GPUVET_RUN_FORWARD_SIGNALS | GPUVET_RUN_SKIP_HEALTHY |
                        GPUVET_RUN_GIVE_UP_STREAMS));
    const gpuvet_check_options *check = &request->check;
    if (request->run.check)
        TRY(take_options(arena, request->run.check, &request->check, sizeof request->check));
    TRY(take_host(arena, check->host, &request->host));
    if (has_options_for_check_alone(check, &request->host) || check->flags & GPUVET_CHECK_ISOLATED)
        return error_new(arena, ERROR_USAGE,
                         "a run takes only check's options for machines, packages and waivers");
    KernelLookup facts = kernel_lookup_from_files(arena);
    request->policy.facts = arena_copy(arena, &facts, sizeof facts);
    TRY(read_policy(arena, check, &request->policy));
    request->judging = (RunJudging){&request->policy, &request->machines,
                                    .environment = str_copy(arena, request->run.environment)};
    return read_scan_options(arena, check, &request->host, &request->judging.scan);
}

// Named machines are read first, so that a typo does not waste a long run. This machine's driver is
// probed last, so that probing cannot affect the command.
static const Error *run_command(Arena *arena, RunSetup *request, const Strings *command,
                                RunReport *report)
{
    bool is_named = names_machines(&request->check);
    if (request->judging.environment && !is_folder(request->judging.environment))
        return error_new(arena, ERROR_USAGE, "%s: is not an environment",
                         request->judging.environment);
    if (is_named)
        TRY(read_named_machines(arena, &request->check, &request->host, &request->machines));
    Run *run = NEW(arena, Run);
    Launch launch = {*command, &request->host,
                     .forwards_signals = request->run.flags & GPUVET_RUN_FORWARD_SIGNALS,
                     .gives_up_streams = request->run.flags & GPUVET_RUN_GIVE_UP_STREAMS};
    TRY(trace_command(arena, &launch, run));
    report->runs = (Runs){run, 1, 1};
    bool may_skip = request->run.flags & GPUVET_RUN_SKIP_HEALTHY;
    if (may_skip && run->ending.start_error)
        return NULL;
    // With no GPU in use, only a failure is an error; rules/failure.c would drop all else.
    may_skip = may_skip && !is_named && went_well(arena, run);
    if (may_skip && left_gpus_alone(run))
        return NULL;
    if (!is_named)
        TRY(read_named_machines(arena, &request->check, &request->host, &request->machines));
    if (may_skip && has_simply_no_gpu(request->machines.items))
        return NULL;
    failed_reads_keep(arena);
    request->judging.keeps_status = true;
    return judge_runs(arena, &request->judging, &(Runs){run, 1, 1}, report);
}

static const Error *run_packages(Arena *arena, RunSetup *request, RunReport *report)
{
    RunJudging *judging = &request->judging;
    judging->environment =
        judging->environment ? judging->environment : active_environment(&request->host);
    if (!judging->environment)
        return error_new(
            arena, ERROR_USAGE,
            "give a command after --, or --env; no venv or conda environment is active");
    TRY(read_named_machines(arena, &request->check, &request->host, &request->machines));
    Machines here = request->machines;
    if (names_machines(&request->check))
        TRY(read_named_machines(arena, &(gpuvet_check_options){0}, &request->host, &here));
    failed_reads_keep(arena);
    Runs runs = {0};
    TRY(try_packages(arena, judging, !here.items[0].has_no_gpu, &runs));
    return judge_runs(arena, judging, &runs, report);
}

static const Error *run(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    RunSetup *request = NEW(arena, RunSetup);
    TRY(read_request(arena, given, request));
    Strings command = take_list(arena, request->run.command);
    RunReport *report = NEW(arena, RunReport);
    report->has_command = command.count;
    find_rank(arena, &request->host, report);
    TRY(command.count ? run_command(arena, request, &command, report)
                      : run_packages(arena, request, report));
    if (report->check.judgements.count) {
        report->check.unused_waivers = unused_waivers(arena, &request->policy.waivers);
        set_check_result(result, &report->check, request->check.flags);
        result->writers[GPUVET_FORMAT_MARKDOWN] = write_markdown;
        result->writers[GPUVET_FORMAT_HTML] = write_html;
        result->writers[GPUVET_FORMAT_SARIF] = write_sarif;
        result->writers[GPUVET_FORMAT_JUNIT] = write_junit;
    }
    put_run(result->document, report);
    result->answer = report;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_run(const gpuvet_run_options *options, gpuvet_result **result)
{
    return ask(run, options, result);
}
