#include "api/call.h"
#include "machine/machine.h"
#include "report/report.h"
#include "rules/judge.h"
#include "scan/kernels.h"
#include "world/predict.h"

static void write_text(Page *page, const void *comparison)
{
    write_diff(page, comparison);
}

static void write_markdown(Page *page, const void *comparison)
{
    write_diff_markdown(page, comparison);
}

static void write_html(Page *page, const void *comparison)
{
    write_diff_html(page, comparison);
}

static void write_sarif(Page *page, const void *comparison)
{
    write_diff_sarif(page, comparison);
}

static void write_junit(Page *page, const void *comparison)
{
    write_diff_junit(page, comparison);
}

static const Error *read_scope(Arena *arena, const gpuvet_diff_options *options, const Host *host,
                               Scope *scope)
{
    TRY(check_flags(arena, options->flags, GPUVET_CHECK_STRICT | GPUVET_CHECK_FAIL_ON_JIT));
    scope->policy.strict = options->flags & GPUVET_CHECK_STRICT;
    scope->fails_on_jit = options->flags & GPUVET_CHECK_FAIL_ON_JIT;
    TRY(take_waivers(arena, options->ignore, &scope->policy.waivers));
    Strings on = take_list(arena, options->on);
    MachineNames names = {take_list(arena, options->gpus), options->driver, options->min_driver,
                          options->glibc};
    Machines given;
    TRY(take_machines(arena, options->machines, &given));
    if (names.gpus.count || on.count || given.count)
        return machines_to_judge(arena, host, &names, &on, given, &scope->machines);
    return machine_from_names(arena, &names, &scope->otherwise);
}

static const Error *diff(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    SCRATCH(spools, arena);
    gpuvet_diff_options options = {0};
    KernelLookup facts = kernel_lookup_from_files(arena);
    Scope scope = {.policy = {.facts = &facts, .brief = true}};
    Host host;
    TRY(take_options(arena, given, &options, sizeof options));
    if (!options.old_path || !options.new_path)
        return error_new(arena, ERROR_USAGE, "name the old build and the new one");
    TRY(take_host(arena, options.host, &host));
    TRY(read_scope(arena, &options, &host, &scope));
    ScanOptions scan = {&host, .lists_every_file = true, .counts_every_file = true};
    Inventory *old = NEW(arena, Inventory), *new = NEW(arena, Inventory);
    TRY(predict_input(arena, spools, &scan, str_copy(arena, options.old_path), CPU_NONE, old));
    TRY(predict_input(arena, spools, &scan, str_copy(arena, options.new_path), CPU_NONE, new));
    Comparison *comparison = NEW(arena, Comparison);
    *comparison = compare_builds(arena, &scope, old, new);
    put_diff(result->document, comparison);
    result->answer = comparison;
    result->write_text = write_text;
    result->writers[GPUVET_FORMAT_MARKDOWN] = write_markdown;
    result->writers[GPUVET_FORMAT_HTML] = write_html;
    result->writers[GPUVET_FORMAT_SARIF] = write_sarif;
    result->writers[GPUVET_FORMAT_JUNIT] = write_junit;
    return NULL;
}

gpuvet_error *gpuvet_diff(const gpuvet_diff_options *options, gpuvet_result **result)
{
    return ask(diff, options, result);
}
