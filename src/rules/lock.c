#include "rules/lock.h"

#include "base/map.h"
#include "model/lock.h"
#include "rules/rules.h"
#include "tables/python_packages.h"

enum { MAX_NAMED = 6 };

// Whether an unread package gets a verdict of its own. NVIDIA's wheels do not: as with wheels that
// were read, they count towards the packages that load them.
static bool has_own_line(const LockedPackage *package)
{
    return (package->declared || is_gpu_package(package->name)) &&
           (package->is_conda ||
            (!str_starts(package->name, "nvidia-") && !str_equal(package->name, "cuda-toolkit")));
}

// One finding for packages that are all unread for the same reason.
static Finding *report_unread(const RuleContext *context, const UnreadPackages *packages,
                              Outcome *outcome)
{
    Arena *arena = context->arena;
    const LockedPackage *first = packages->items[0];
    Strings labels = {0};
    for (int wanted = 1; wanted >= 0; wanted--)
        EACH (package, packages)
            if (is_gpu_package((*package)->name) == wanted)
                PUSH(arena, &labels, locked_label(arena, *package));
    const char *names = str_join_some(arena, &labels, MAX_NAMED);
    const char *message =
        first->why_unknown
            ? str_format(arena, "%s%s %s, and may use a GPU", labels.count > 1 ? "each of " : "",
                         names, first->why_unknown)
            : str_format(arena, "%s may use a GPU, and %s not been read", names,
                         labels.count == 1 ? "has" : "have");
    Finding *finding =
        report(context, outcome, RULE_WHEEL_UNKNOWN, VERDICT_UNKNOWN, NULL, "%s", message);
    finding->symptom = NULL;
    finding->fix =
        first->is_conda ? fix_advice(arena, "create the environment, and check that")
        : first->why_unknown
            ? fix_advice(arena, "check its wheel, or the environment once it is installed")
            : fix_advice(arena, "give --download, to fetch %s and keep the facts",
                         download_text(arena, packages));
    EACH (package, packages)
        if ((*package)->declared && (*package)->declared->vendor && has_own_line(*package) &&
            finding->evidence.count < 2)
            add_evidence(context, finding, "declared",
                         str_format(arena, "%s: %s", (*package)->name,
                                    declared_build_text(arena, (*package)->declared)));
    if (labels.count > MAX_NAMED)
        add_evidence(context, finding, "all", str_join(arena, &labels, ", "));
    return finding;
}

// One finding for each reason. A package that a waiver names gets its own, for the waiver to match.
static void report_unread_packages(const RuleContext *context, const LockInfo *lock,
                                   Outcome *outcome)
{
    Arena *arena = context->arena;
    VEC(UnreadPackages *) groups = {0};
    Map by_reason = {0};
    EACH (item, &lock->unknown) {
        const LockedPackage *package = *item;
        if (context->waivers &&
            is_waived_by_name(context->waivers, RULE_WHEEL_UNKNOWN, package->name)) {
            Finding *finding = report_unread(context, &(UnreadPackages){&package, 1}, outcome);
            PUSH(arena, &finding->files, package->name);
            finding->found_for =
                arena_copy(arena, &(Package){package->name, package->version}, sizeof(Package));
            continue;
        }
        const char *reason = package->why_unknown ? package->why_unknown : "";
        if (!map_get(&by_reason, reason)) {
            PUSH(arena, &groups, NEW(arena, UnreadPackages));
            map_put(arena, &by_reason, reason, groups.items[groups.count - 1]);
        }
        PUSH(arena, (UnreadPackages *)map_get(&by_reason, reason), package);
    }
    EACH (group, &groups)
        report_unread(context, *group, outcome);
}

bool has_unread_gpu_package(const Inventory *inventory, const char *prefix)
{
    const LockInfo *lock = inventory->archive_info.lock;
    for (size_t i = 0; lock && i < lock->unknown.count; i++) {
        const LockedPackage *package = lock->unknown.items[i];
        if (str_starts(package->name, prefix) &&
            (is_gpu_package(package->name) || (package->declared && package->declared->vendor)))
            return true;
    }
    return false;
}

static bool has_gpu_package(const Inventory *inventory)
{
    return inventory_uses_gpu(inventory) || has_unread_gpu_package(inventory, "");
}

static void report_unchosen(const RuleContext *context, const Inventory *inventory,
                            const LockInfo *lock, Outcome *outcome)
{
    Arena *arena = context->arena;
    bool has_cpu_build = inventory->cpu_builds.count;
    EACH (package, &lock->packages)
        has_cpu_build |= package->declared && !package->declared->vendor;
    if (!lock->previewed && (!lock->unchosen.count || has_cpu_build || has_gpu_package(inventory)))
        return;
    Strings options = {0};
    if (lock->previewed)
        PUSH(arena, &options, offer_option(arena, lock->previewed));
    EACH (offer, &lock->unchosen)
        PUSH(arena, &options, offer_option(arena, offer));
    const Offer *first = lock->previewed ? lock->previewed : lock->unchosen.items;
    Finding *finding = report(context, outcome, RULE_NO_GPU_CODE, VERDICT_UNKNOWN, NULL,
                              "a plain install of %s has no known GPU package; its %s %s has %s",
                              inventory->input, first->is_group ? "group" : "extra", first->name,
                              str_join_some(arena, &first->gpu_packages, MAX_NAMED));
    finding->symptom = NULL;
    finding->fix = fix_advice(arena, "give %s%s", options.count > 1 ? "one of " : "",
                              str_join_some(arena, &options, MAX_NAMED));
}

void judge_lock(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    const LockInfo *lock = inventory->archive_info.lock;
    if (!lock)
        return;
    Arena *arena = context->arena;
    report_unchosen(context, inventory, lock, outcome);
    if (!lock->previewed)
        judge_declared_builds(context, inventory, outcome);
    report_unread_packages(context, lock, outcome);
    EACH (gap, &lock->gaps) {
        Finding *finding =
            report(context, outcome, RULE_WHEEL_UNKNOWN, VERDICT_UNKNOWN, NULL, "%s", *gap);
        finding->symptom = NULL;
        finding->fix = fix_advice(arena, "install the project, and check that environment");
    }
    if (lock->has_cuda_source && !has_gpu_package(inventory)) {
        Finding *finding = report(context, outcome, RULE_NO_GPU_CODE, VERDICT_UNKNOWN, NULL,
                                  "%s has CUDA source, which is not built yet", inventory->input);
        finding->symptom = NULL;
        finding->fix = fix_advice(arena, "`gpuvet check --build` tells whether it compiles here");
    }
    // An unread GPU package may bring the vendor's libraries, and it has a finding of its own.
    if (!lock->vendor_libraries.count || has_unread_gpu_package(inventory, ""))
        return;
    Finding *finding = report(context, outcome, RULE_LIBRARY_MISSING, VERDICT_UNKNOWN, NULL,
                              "no wheel brings %s, and a lock cannot tell what the system has",
                              str_join_some(arena, &lock->vendor_libraries, MAX_NAMED));
    finding->fix = fix_advice(
        arena, "add the vendor's wheels to the lock, or check the installed environment");
}

static PackageVerdict *verdict_named(Arena *arena, const PackageVerdicts *verdicts,
                                     const char *name)
{
    SCRATCH(scratch, arena);
    EACH (item, verdicts)
        if (str_equal(package_key(scratch, item->package->name), name))
            return item;
    return NULL;
}

static bool is_waived(const Findings *findings, Rule rule)
{
    EACH (finding, findings)
        if (finding->rule == rule && finding->ignored)
            return true;
    return false;
}

void add_unread_verdicts(Arena *arena, const Inventory *inventory, const Findings *findings,
                         PackageVerdicts *verdicts)
{
    const LockInfo *lock = inventory->archive_info.lock;
    if (!lock)
        return;
    EACH (item, &lock->unknown) {
        if (!has_own_line(*item) && !verdict_named(arena, verdicts, (*item)->name))
            continue;
        PackageVerdict line = {
            arena_copy(arena, &(Package){(*item)->name, (*item)->version}, sizeof(Package)),
            VERDICT_UNKNOWN};
        EACH (finding, findings)
            if (finding->package && !finding->ignored &&
                str_equal(package_key(arena, finding->package->name), (*item)->name))
                line = (PackageVerdict){finding->package, MAX(line.verdict, finding->effect)};
        PackageVerdict *there = verdict_named(arena, verdicts, (*item)->name);
        if (there)
            there->verdict = MAX(there->verdict, line.verdict);
        else
            PUSH(arena, verdicts, line);
    }
    EACH (package, &lock->packages)
        if (package->declared && !package->declared->vendor &&
            !verdict_named(arena, verdicts, package->name))
            PUSH(arena, verdicts,
                 {arena_copy(arena, &(Package){package->name, package->version}, sizeof(Package)),
                  VERDICT_CPU_ONLY});
    // Plain tensorflow and ctranslate2 take CUDA's libraries from the system, which a lock cannot
    // show.
    EACH (item, verdicts)
        if (strings_contain(&lock->vendor_library_users, item->package->name) &&
            !is_waived(findings, RULE_LIBRARY_MISSING))
            item->verdict = MAX(item->verdict, VERDICT_UNKNOWN);
    // A profile may have given the project itself a pass. Remove that, since none of its files was
    // read.
    EACH (package, &lock->packages) {
        PackageVerdict *own =
            package->is_project ? verdict_named(arena, verdicts, package->name) : NULL;
        if (own && own->verdict == VERDICT_RUNS)
            memmove(own, own + 1,
                    (size_t)(verdicts->items + --verdicts->count - own) * sizeof *own);
    }
}
