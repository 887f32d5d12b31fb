#include "fix/fix.h"
#include "api/check.h"
#include "base/failed_reads.h"
#include "base/path.h"
#include "fix/journal.h"
#include "io/interrupt.h"
#include "report/report.h"
#include "rules/judge.h"
#include "scan/kernels.h"
#include "scan/locate.h"
#include "trace/trace.h"

enum { USUAL_TIMEOUT_SECONDS = 300, USUAL_TRIALS = 12 };

typedef struct {
    gpuvet_fix_options fix;
    gpuvet_check_options check;
    Host host;
    Policy policy;
    Machines machines;
    TrialOptions trials;
} FixSetup;

static void write_text(Page *page, const void *report)
{
    write_fix(page, report);
}

static void write_markdown(Page *page, const void *report)
{
    write_fix_markdown(page, report);
}

static void write_html(Page *page, const void *report)
{
    write_fix_html(page, report);
}

static void write_sarif(Page *page, const void *report)
{
    write_check_sarif(page, &((const FixReport *)report)->check);
}

static void write_junit(Page *page, const void *report)
{
    write_check_junit(page, &((const FixReport *)report)->check);
}

static const Error *run_trial(const Examiner *examiner, Arena *arena, const Host *host,
                              const Strings *command, const Supervision *supervision,
                              TrialResult *trial)
{
    Run *run = NEW(arena, Run);
    TRY(trace_command(arena, &(Launch){*command, host, supervision}, run));
    if (run->ending.timed_out)
        return error_new(arena, ERROR_LIMIT,
                         "the command did not end within %s, and nothing was changed; give a "
                         "shorter command, or a longer --timeout",
                         str_counted(arena, supervision->timeout_ms / 1000, "second"));
    EACH (process, &run->record.processes)
        if ((*process)->python_prefix)
            strings_add_new(arena, &trial->python_prefixes, (*process)->python_prefix);
    RunJudging judging = {policy_for_trial(arena, examiner), examiner->machines, examiner->scan};
    judging.scan.host = host;
    RunReport *report = arena_copy(arena, &(RunReport){.has_command = true}, sizeof *report);
    TRY(judge_runs(arena, &judging, &(Runs){run, 1, 1}, report));
    trial->observed = report->check.judgements;
    trial->failure = run->ending.status
                         ? str_format(arena, "the command ends with status %d", run->ending.status)
                         : NULL;
    return NULL;
}

static const Error *read_request(Arena *arena, const void *given, FixSetup *request)
{
    const gpuvet_fix_options *fix = &request->fix;
    const gpuvet_check_options *check = &request->check;
    TRY(take_options(arena, given, &request->fix, sizeof request->fix));
    TRY(check_flags(arena, fix->flags, GPUVET_FIX_DOWNLOAD | GPUVET_FIX_APPLY | GPUVET_FIX_UNDO));
    if (fix->check)
        TRY(take_options(arena, fix->check, &request->check, sizeof request->check));
    TRY(take_host(arena, check->host, &request->host));
    if (has_options_for_check_alone(check, &request->host))
        return error_new(arena, ERROR_USAGE,
                         "a fix takes only check's options for machines, packages and waivers");
    request->trials = (TrialOptions){
        take_list(arena, fix->command),
        MIN(fix->timeout_seconds ? fix->timeout_seconds : USUAL_TIMEOUT_SECONDS, UINT32_MAX) * 1000,
        fix->trials ? fix->trials : USUAL_TRIALS,
        fix->flags & GPUVET_FIX_DOWNLOAD,
        fix->progress,
        fix->progress_data};
    if (fix->flags & GPUVET_FIX_UNDO &&
        (fix->flags & GPUVET_FIX_APPLY || request->trials.command.count))
        return error_new(arena, ERROR_USAGE, "--undo takes neither --apply nor a command");
    KernelLookup facts = kernel_lookup_from_files(arena);
    request->policy.facts = arena_copy(arena, &facts, sizeof facts);
    return read_policy(arena, check, &request->policy);
}

// The environment that was named, or the named project's. Failing that, the one that holds the
// command's program, the active one, or that of the project in the current folder.
static const char *choose_environment(Arena *arena, const FixSetup *request)
{
    const char *named = request->fix.environment;
    if (!named && request->trials.command.count) {
        const char *program = request->trials.command.items[0];
        const char *prefix = path_folder(arena, path_folder(arena, program));
        if (strchr(program, '/') && is_private_environment(arena, prefix))
            return prefix;
    }
    named = named ? named : active_environment(&request->host);
    if (named && is_private_environment(arena, named))
        return str_copy(arena, named);
    static const char *const inside[] = {".venv", ".pixi/envs/default"};
    EACH_ROW (name, inside) {
        const char *path = named ? path_join(arena, named, *name) : *name;
        if (is_private_environment(arena, path))
            return path;
    }
    return str_copy(arena, named);
}

static const char *activation_of(Arena *arena, const Host *host, const char *prefix,
                                 const FixPlan *plan)
{
    if (plan->project.manager)
        return str_equal(real_path(arena, "."), plan->project.folder)
                   ? NULL
                   : str_format(arena, "cd %s", str_shell_word(arena, plan->project.folder));
    const char *active = active_environment(host);
    if (!prefix || (active && str_equal(real_path(arena, active), prefix)))
        return NULL;
    if (is_folder(path_join(arena, prefix, "conda-meta")))
        return str_format(arena, "%s activate %s", plan->conda ? plan->conda : "conda",
                          str_shell_word(arena, prefix));
    return str_format(arena, ". %s",
                      str_shell_word(arena, path_join(arena, prefix, "bin/activate")));
}

static const Error *check_first(Arena *arena, FixSetup *request, const ScanOptions *scan,
                                FixReport *report)
{
    World *world = NEW(arena, World);
    Inventory *inventory = NEW(arena, Inventory);
    TRY(world_open(arena, arena, &request->host, report->environment, CPU_NONE, world));
    TRY(world_predict(arena, scan, world, inventory));
    if (!inventory->is_environment || inventory->archive_info.kind)
        return error_new(
            arena, ERROR_USAGE,
            "%s is not an installed environment; `gpuvet check` gives the fixes for other inputs",
            report->environment);
    judge_installed(arena, &request->policy, &request->host, &request->machines, inventory,
                    &report->check.judgements);
    add_coverage(arena, request->policy.facts, &report->check.judgements);
    return NULL;
}

static void add_observed(Arena *arena, const Findings *observed, Judgements *judgements)
{
    EACH (judgement, judgements) {
        EACH (finding, observed) {
            PUSH(arena, &judgement->findings, *finding);
            judgement->verdict = MAX(judgement->verdict, finding->effect);
        }
    }
}

static const Error *apply(Arena *arena, const FixSetup *request, const Problem *problem,
                          const Examiner *examiner, Workspace *workspace, FixReport *report)
{
    FixPlan *plan = &report->plan;
    if (plan->unmended.count || !plan->recipe.steps.count)
        return NULL;
    if (!request->trials.may_download)
        return error_new(arena, ERROR_USAGE,
                         "the plan changes packages, so --apply needs --download too");
    if (request->trials.progress)
        request->trials.progress(request->trials.progress_data, "applying the plan");
    TRY(apply_plan(problem, examiner, workspace, plan, &report->check.judgements));
    report->is_applied = true;
    return NULL;
}

// `workspace` is NULL if nothing is to be tried or changed.
static const Error *make_plan(Arena *arena, FixSetup *request, Workspace *workspace,
                              FixReport *report)
{
    ScanOptions scan;
    TRY(journal_check_settled(arena, report->environment));
    TRY(read_named_machines(arena, &request->check, &request->host, &request->machines));
    TRY(read_scan_options(arena, &request->check, &request->host, &scan));
    failed_reads_keep(arena);
    TRY(check_first(arena, request, &scan, report));
    Judgements *judgements = &report->check.judgements;
    const Inventory *inventory = judgements->items[0].inventory;
    const Examiner *examiner =
        &(Examiner){&request->policy,           &request->machines, scan,
                    report->check.fails_on_jit, judge_installed,    run_trial};
    Problem problem = problem_of(arena, examiner, inventory);
    problem.has_command = request->trials.command.count;
    Lab *on_facts = facts_lab(&problem, examiner, inventory);
    FixPlan *plan = &report->plan;
    TRY(plan_offline(&problem, on_facts, judgements, plan));
    Findings observed = {0};
    if (workspace)
        TRY(plan_in_copy(&problem, examiner, workspace, &request->trials, on_facts, judgements,
                         plan, &observed));
    add_observed(arena, &observed, judgements);
    give_plan_as_fix(&problem, plan, judgements);
    const char *prefix = prefix_of(arena, inventory);
    report->belongs_to_system = !prefix;
    report->activation = activation_of(arena, &request->host, prefix, plan);
    report->was_offline = !request->trials.may_download;
    report->check.unused_waivers = unused_waivers(arena, &request->policy.waivers);
    return request->fix.flags & GPUVET_FIX_APPLY
               ? apply(arena, request, &problem, examiner, workspace, report)
               : NULL;
}

static const Error *work_on_environment(Arena *arena, FixSetup *request, FixReport *report)
{
    if (!request->fix.flags && !request->trials.command.count)
        return make_plan(arena, request, NULL, report);
    SCRATCH(holder, arena);
    hold_interruptions(holder);
    Workspace workspace;
    TRY(error_copy(arena, workspace_open(holder, &request->host, report->environment, &workspace)));
    if (!(request->fix.flags & GPUVET_FIX_UNDO))
        return make_plan(arena, request, &workspace, report);
    report->is_undo = true;
    return journal_undo(arena, &workspace, &report->plan.changes, &report->kept);
}

static const Error *fix(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    FixSetup *request = NEW(arena, FixSetup);
    TRY(read_request(arena, given, request));
    FixReport *report = NEW(arena, FixReport);
    report->environment = choose_environment(arena, request);
    if (!report->environment)
        return error_new(arena, ERROR_USAGE,
                         "name an environment; no venv or conda environment is active");
    report->check.fails_on_jit = request->check.flags & GPUVET_CHECK_FAIL_ON_JIT;
    report->check.is_verbose = request->check.flags & GPUVET_CHECK_VERBOSE;
    TRY(work_on_environment(arena, request, report));
    put_fix(result->document, report);
    result->answer = report;
    result->write_text = write_text;
    result->writers[GPUVET_FORMAT_MARKDOWN] = write_markdown;
    result->writers[GPUVET_FORMAT_HTML] = write_html;
    result->writers[GPUVET_FORMAT_SARIF] = write_sarif;
    result->writers[GPUVET_FORMAT_JUNIT] = write_junit;
    return NULL;
}

gpuvet_error *gpuvet_fix(const gpuvet_fix_options *options, gpuvet_result **result)
{
    return ask(fix, options, result);
}
