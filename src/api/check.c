#include "api/check.h"

#include <string.h>

#include "api/check_for.h"
#include "api/check_lock.h"
#include "base/failed_reads.h"
#include "fix/fix.h"
#include "machine/machine.h"
#include "rules/judge.h"
#include "scan/build_project.h"
#include "scan/kernels.h"
#include "scan/locate.h"
#include "world/predict.h"

bool has_options_for_check_alone(const gpuvet_check_options *options, const Host *host)
{
    return options->paths || options->into || options->compatible_with || host->root ||
           options->container_runtime || options->python || options->extras || options->groups ||
           options->flags & (GPUVET_CHECK_DOWNLOAD | GPUVET_CHECK_NO_DEPS | GPUVET_CHECK_BUILD);
}

const Error *read_policy(Arena *arena, const gpuvet_check_options *options, Policy *policy)
{
    TRY(check_flags(arena, options->flags,
                    GPUVET_CHECK_STRICT | GPUVET_CHECK_NO_DEPS | GPUVET_CHECK_FAIL_ON_JIT |
                        GPUVET_CHECK_VERBOSE | GPUVET_CHECK_DOWNLOAD | GPUVET_CHECK_BUILD |
                        GPUVET_CHECK_ISOLATED));
    policy->strict = options->flags & GPUVET_CHECK_STRICT;
    const char *runtime = options->container_runtime;
    policy->runtime = !runtime                                       ? RUNTIME_EITHER
                      : str_equal(str_lower(arena, runtime), "hook") ? RUNTIME_HOOK
                                                                     : RUNTIME_CDI;
    if (policy->runtime == RUNTIME_CDI && !str_equal(str_lower(arena, runtime), "cdi"))
        return error_new(arena, ERROR_USAGE, "unknown container runtime '%s'; give hook or cdi",
                         runtime);
    return take_waivers(arena, options->ignore, &policy->waivers);
}

static const Error *read_paths(Arena *arena, const gpuvet_check_options *options, const Host *host,
                               Strings *paths)
{
    *paths = take_list(arena, options->paths);
    if (!paths->count && options->into)
        return error_new(arena, ERROR_USAGE, "name the packages to judge in %s", options->into);
    if (!paths->count && active_environment(host))
        PUSH(arena, paths, active_environment(host));
    if (paths->count || options->flags & GPUVET_CHECK_BUILD)
        return NULL;
    return error_new(
        arena, ERROR_USAGE,
        "name a file, folder or environment to check; no venv or conda environment is active");
}

static const Error *read_machines(Arena *arena, const gpuvet_check_options *options,
                                  const Host *host, const Locks *locks, Machines *machine_groups)
{
    MachineNames names = {take_list(arena, options->gpus), options->driver, options->min_driver,
                          options->glibc, options->cpu};
    Strings on = take_list(arena, options->on);
    Machines given;
    TRY(take_machines(arena, options->machines, &given));
    if (!given.count && !on.count && !names.gpus.count && locks->count == 1)
        TRY(add_reported_machines(arena, locks->items, &given));
    TRY(machines_to_judge(arena, host, &names, &on, given, machine_groups));
    // Under a root, the software runs on this machine's GPUs with the root's own glibc.
    EACH (group, machine_groups)
        if (group->is_live && host->root && !options->glibc)
            group->glibc = (Version){0};
    return NULL;
}

const Error *read_named_machines(Arena *arena, const gpuvet_check_options *options,
                                 const Host *host, Machines *machine_groups)
{
    return read_machines(arena, options, host, &(Locks){0}, machine_groups);
}

const Error *read_scan_options(Arena *arena, const gpuvet_check_options *options, const Host *host,
                               ScanOptions *scan)
{
    Profiles *profiles;
    TRY(take_profiles(arena, options->profiles, &profiles));
    *scan = (ScanOptions){host,
                          .follows_loader = !(options->flags & GPUVET_CHECK_NO_DEPS),
                          .counts_every_file = options->flags & GPUVET_CHECK_STRICT,
                          .packages = take_list(arena, options->packages),
                          .profiles = profiles,
                          .is_isolated = options->flags & GPUVET_CHECK_ISOLATED};
    return NULL;
}

// The machines as cuda-compat changes them. NULL unless a cuda-compat is on LD_LIBRARY_PATH. A
// driver's own libcuda may be there too, and only the folder's name tells the two apart.
static const Machines *with_compat_on_path(Arena *arena, const Host *host,
                                           const Machines *machine_groups)
{
    const char *path = host_variable(host, "LD_LIBRARY_PATH");
    if (!path || !strstr(path, "compat"))
        return NULL;
    CompatDriver compat = find_compat_driver(arena, host);
    if (!str_equal(compat.forced_by, "LD_LIBRARY_PATH") || !strstr(compat.path, "compat"))
        return NULL;
    Machines *changed = NEW(arena, Machines);
    EACH (group, machine_groups) {
        PUSH(arena, changed, *group);
        apply_compat(&compat, &changed->items[changed->count - 1]);
    }
    return changed;
}

typedef struct {
    Arena *arena;
    const Policy *policy;
    const Machines *machine_groups;
    ScanOptions scan;
    Judgements *judgements;
    const Machines
        *with_compat; // `machine_groups`, for inputs that are installed here; may be NULL
} Checking;

static void judge_on(const Checking *checking, const Inventory *inventory, const Machine *group)
{
    Arena *arena = checking->arena;
    size_t first = checking->judgements->count;
    if (checking->with_compat && !inventory->archive_info.kind && !inventory->archive_info.lock)
        group = &checking->with_compat->items[group - checking->machine_groups->items];
    judge_on_machine(arena, checking->policy, inventory, group, checking->judgements);
    for (size_t i = first; i < checking->judgements->count; i++)
        complete_driver_advice(arena, checking->policy, &checking->judgements->items[i]);
}

// This reads the input again, so call it before an archive's spool file is removed.
static void add_coverage_from(const Checking *checking, size_t first)
{
    const Judgements *all = checking->judgements;
    add_coverage(checking->arena, checking->policy->facts,
                 &(Judgements){all->items + first, all->count - first});
}

void judge_installed(Arena *arena, const Policy *policy, const Host *host,
                     const Machines *machine_groups, const Inventory *inventory,
                     Judgements *judgements)
{
    Checking checking = {arena, policy, machine_groups, .judgements = judgements,
                         .with_compat = with_compat_on_path(arena, host, machine_groups)};
    EACH (group, machine_groups)
        judge_on(&checking, inventory, group);
}

// An input is read once; an image with several platforms, once for each CPU.
static const Error *check_alone(const Checking *checking, const char *path)
{
    Arena *arena = checking->arena;
    SCRATCH(spool, arena);
    size_t before = checking->judgements->count;
    Inventory *by_cpu[CPU_AARCH64 + 1] = {0}, *first = NULL;
    EACH (group, checking->machine_groups) {
        Inventory **inventory =
            first && !first->archive_info.has_other_platforms ? &first : &by_cpu[group->cpu];
        if (!*inventory) {
            *inventory = NEW(arena, Inventory);
            TRY(predict_input(arena, spool, &checking->scan, path, group->cpu, *inventory));
        }
        first = first ? first : *inventory;
        judge_on(checking, *inventory, group);
    }
    add_coverage_from(checking, before);
    return NULL;
}

// A lock's wheels are chosen once for each CPU.
static const Error *check_lock(const Checking *checking, const gpuvet_check_options *options,
                               const char *path, const Lock *lock)
{
    Arena *arena = checking->arena;
    LockOptions lock_options = {.may_download = options->flags & GPUVET_CHECK_DOWNLOAD};
    TRY(read_python(arena, options->python, &lock_options.python));
    size_t before = checking->judgements->count;
    Machines machine_groups = split_by_cpu(arena, checking->machine_groups);
    Inventory *by_cpu[CPU_AARCH64 + 1] = {0};
    EACH (group, &machine_groups) {
        Cpu cpu = machine_cpu(group);
        if (!by_cpu[cpu]) {
            by_cpu[cpu] = arena_copy(arena, &(Inventory){path}, sizeof(Inventory));
            TRY(predict_lock(arena, &checking->scan, &lock_options, lock, &machine_groups, cpu,
                             by_cpu[cpu]));
            const Host *host = checking->scan.host;
            if (!inventory_uses_gpu(by_cpu[cpu]))
                by_cpu[cpu]->cuda_source =
                    find_cuda_source(arena, host, host_inner_path(arena, host, path));
        }
        judge_on(checking, by_cpu[cpu], group);
    }
    add_coverage_from(checking, before);
    return NULL;
}

static bool all_are_cpu_only(const Judgement *first, const Judgement *end)
{
    while (first < end && first->verdict == VERDICT_CPU_ONLY)
        first++;
    return first == end;
}

// A checkout with binaries gets one result for the binaries and one for its list of packages.
// Either is dropped if it has nothing to do with a GPU.
static const Error *check_project(const Checking *checking, const gpuvet_check_options *options,
                                  const char *path, const Lock *lock)
{
    if (!lock->has_binaries)
        return check_lock(checking, options, path, lock);
    Judgements *all = checking->judgements;
    size_t start = all->count;
    TRY(check_alone(checking, path));
    bool has_gpu_binaries = all->count > start && inventory_uses_gpu(all->items[start].inventory);
    all->count = has_gpu_binaries ? all->count : start;
    size_t middle = all->count;
    TRY(check_lock(checking, options,
                   has_gpu_binaries && !str_equal(lock->name, path) ? lock->name : path, lock));
    if (has_gpu_binaries && all_are_cpu_only(all->items + middle, all->items + all->count))
        all->count = middle;
    return NULL;
}

static const Error *check_into(const Checking *checking, const Strings *paths, const char *into)
{
    Arena *arena = checking->arena;
    SCRATCH(spools, arena);
    Inventory *inventory = NEW(arena, Inventory);
    TRY(predict_into(arena, spools, &checking->scan, paths, into, inventory));
    EACH (group, checking->machine_groups)
        judge_on(checking, inventory, group);
    add_coverage_from(checking, 0);
    return NULL;
}

static const Error *check_builds(gpuvet_result *result, const gpuvet_check_options *options,
                                 const Host *host, const Policy *policy, const Strings *paths)
{
    Arena *arena = result->arena;
    if (options->into || options->compatible_with || (options->packages && *options->packages) ||
        options->flags & GPUVET_CHECK_DOWNLOAD)
        return error_new(arena, ERROR_USAGE,
                         "--build does not go with --into, --for, --package or --download");
    Machines machine_groups;
    ScanOptions scan;
    TRY(read_machines(arena, options, host, &(Locks){0}, &machine_groups));
    TRY(read_scan_options(arena, options, host, &scan));
    CheckReport *report = NEW(arena, CheckReport);
    for (size_t i = 0; i < MAX(paths->count, 1); i++)
        TRY(check_build(arena, &scan, policy, &machine_groups,
                        paths->count ? paths->items[i] : NULL, &report->judgements));
    report->unused_waivers = unused_waivers(arena, &policy->waivers);
    set_check_result(result, report, options->flags);
    return NULL;
}

static const Error *check(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_check_options options = {0};
    KernelLookup facts = kernel_lookup_from_files(arena);
    Policy policy = {.facts = &facts};
    Host host;
    Strings paths;
    Machines machine_groups;
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(read_policy(arena, &options, &policy));
    TRY(take_host(arena, options.host, &host));
    failed_reads_keep(arena);
    TRY(read_paths(arena, &options, &host, &paths));
    if (options.flags & GPUVET_CHECK_BUILD)
        return check_builds(result, &options, &host, &policy, &paths);
    StackChecks *stacks = NEW(arena, StackChecks);
    if (options.compatible_with)
        TRY(check_stacks(arena, &host, &paths, options.compatible_with, &policy.waivers, stacks));
    if (options.compatible_with && !names_machine(&options))
        return set_stack_result(result, stacks, &policy.waivers);
    Locks locks;
    TRY(read_locks(arena, &options, &host, &paths, &locks));
    TRY(read_machines(arena, &options, &host, &locks, &machine_groups));

    ScanOptions scan;
    TRY(read_scan_options(arena, &options, &host, &scan));
    CheckReport *report = NEW(arena, CheckReport);
    Checking checking = {arena,
                         &policy,
                         &machine_groups,
                         scan,
                         &report->judgements,
                         with_compat_on_path(arena, &host, &machine_groups)};
    if (options.into)
        TRY(check_into(&checking, &paths, options.into));
    for (size_t i = 0; !options.into && i < paths.count; i++)
        TRY(locks.items[i].kind
                ? check_project(&checking, &options, paths.items[i], &locks.items[i])
                : check_alone(&checking, paths.items[i]));
    if (!options.into) // with --into the packages are not installed, and cannot be read again
        TRY(advise_plans(arena,
                         &(Examiner){&policy, &machine_groups, scan,
                                     options.flags & GPUVET_CHECK_FAIL_ON_JIT, judge_installed},
                         &report->judgements));
    add_stack_findings(arena, stacks, &report->judgements);
    report->unused_waivers = unused_waivers(arena, &policy.waivers);
    report->is_prediction = true;
    set_check_result(result, report, options.flags);
    return NULL;
}

gpuvet_error *gpuvet_check(const gpuvet_check_options *options, gpuvet_result **result)
{
    return ask(check, options, result);
}
