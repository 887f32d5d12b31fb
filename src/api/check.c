#include "report/check.h"

#include "api/call.h"
#include "api/check_for.h"
#include "loader/input.h"
#include "machine/choose.h"
#include "rules/judge.h"
#include "scan/environment.h"
#include "scan/kernels.h"

static const Error *read_policy(Arena *arena, const gpuvet_check_options *options, Policy *policy)
{
    TRY(check_flags(arena, options->flags, GPUVET_CHECK_STRICT | GPUVET_CHECK_NO_DEPS));
    policy->strict = options->flags & GPUVET_CHECK_STRICT;
    Strings waivers = take_list(arena, options->ignore);
    EACH (text, &waivers) {
        Waiver waiver;
        TRY(waiver_parse(arena, *text, &waiver));
        PUSH(arena, &policy->waivers, waiver);
    }
    return NULL;
}

static void write_text(Page *page, const void *judgements)
{
    write_check(page, judgements);
}

static const Error *read_paths(Arena *arena, const gpuvet_check_options *options, const Host *host,
                               Strings *paths)
{
    *paths = take_list(arena, options->paths);
    if (!paths->count && active_environment(host))
        PUSH(arena, paths, active_environment(host));
    if (paths->count)
        return NULL;
    return error_new(
        arena, ERROR_USAGE,
        "name a file, folder or environment to check; no venv or conda environment is active");
}

static const Error *read_machines(Arena *arena, const gpuvet_check_options *options,
                                  const Host *host, Machines *kinds)
{
    MachineNames names = {take_list(arena, options->gpus), options->driver, options->min_driver,
                          options->glibc, options->cpu};
    Strings on = take_list(arena, options->on);
    TRY(machines_to_judge(arena, host, &names, &on, kinds));
    // Under a root, the software runs on this machine's GPUs with the root's own glibc.
    EACH (kind, kinds)
        if (kind->is_live && host->root && !options->glibc)
            kind->glibc = (Version){0};
    return NULL;
}

static const Error *check(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_check_options options = {0};
    DearFacts facts = dear_facts_from_files(arena);
    Policy policy = {.facts = &facts};
    Host host;
    Strings paths;
    Machines kinds;
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(read_policy(arena, &options, &policy));
    TRY(take_host(arena, options.host, &host));
    TRY(read_paths(arena, &options, &host, &paths));
    if (options.compatible_with)
        return check_for(options.host, &paths, options.compatible_with, result);
    TRY(read_machines(arena, &options, &host, &kinds));

    Prediction prediction = {&host, .follows_loader = !(options.flags & GPUVET_CHECK_NO_DEPS)};
    Judgements *judgements = NEW(arena, Judgements);
    EACH (path, &paths) {
        Inventory *inventory = NEW(arena, Inventory);
        TRY(predict_input(arena, arena, &prediction, *path, CPU_NONE, inventory));
        EACH (machine, &kinds)
            EACH (gpu, &machine->gpus)
                PUSH(arena, judgements, judge(arena, &policy, inventory, machine, gpu));
    }
    put_check(result->document, judgements);
    result->answer = judgements;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_check(const gpuvet_check_options *options, gpuvet_result **result)
{
    return ask(check, options, result);
}
