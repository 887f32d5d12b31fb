// Compares two builds, on some machines or on every known GPU.
#include "rules/judge.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"

static int support_of(Verdict verdict)
{
    return verdict <= VERDICT_JIT ? 2 : verdict == VERDICT_PARTIAL;
}

static bool rose(const Floor *old, const Floor *new)
{
    return old->version.count && version_compare(new->version, old->version) > 0;
}

static Change change_of(Verdict old, Verdict new)
{
    if (old == new)
        return CHANGE_NONE;
    if (old == VERDICT_UNKNOWN || new == VERDICT_UNKNOWN)
        return CHANGE_OTHER;
    if (support_of(old) != support_of(new))
        return support_of(new) < support_of(old) ? CHANGE_LOST : CHANGE_GAINED;
    if (new == VERDICT_JIT)
        return CHANGE_TO_JIT;
    return support_of(new) ? CHANGE_OTHER : CHANGE_NONE;
}

typedef struct {
    Arena *arena;
    const Scope *scope;
    Comparison *comparison;
} Comparing;

static Judgement judge_build(const Comparing *comparing, const Inspection *build,
                             const Machine *machine, const Gpu *gpu)
{
    return judge(comparing->arena, &comparing->scope->policy, build->inventory, machine, gpu);
}

static const char *worst_message(const Judgement *judgement)
{
    EACH (finding, &judgement->findings)
        if (!finding->ignored && finding->effect == judgement->verdict &&
            finding->effect != VERDICT_RUNS)
            return finding->message;
    return NULL;
}

static GpuChange change_on(const Comparing *comparing, const Machine *machine, const Gpu *gpu)
{
    Judgement old = judge_build(comparing, &comparing->comparison->old, machine, gpu),
              new = judge_build(comparing, &comparing->comparison->new, machine, gpu);
    return (GpuChange){gpu->arch,
                       old.verdict,
                       new.verdict,
                       change_of(old.verdict, new.verdict),
                       old.min_driver,
                       new.min_driver,
                       .why = worst_message(&new)};
}

// The message of an unwaived fault that the new build has on `driver`, and that a newer driver
// would end. NULL if there is none.
static const char *fault_of_driver(const Comparing *comparing, const Machine *any_driver,
                                   const Gpu *gpu, Version driver)
{
    Machine machine = *any_driver;
    machine.driver = driver_of_version(driver);
    Judgement new = judge_build(comparing, &comparing->comparison->new, &machine, gpu);
    EACH (finding, &new.findings)
        if (!finding->ignored && fix_driver(finding->fix).count)
            return finding->message;
    return NULL;
}

// For a machine with no one driver: any driver, or with --min-driver every driver from that one on.
static GpuChange change_on_all_drivers(const Comparing *comparing, const Machine *machine,
                                       const Gpu *gpu)
{
    Machine any_driver = *machine;
    any_driver.driver = (Driver){0};
    any_driver.driver_is_minimum = false;
    GpuChange newest = change_on(comparing, &any_driver, gpu);
    GpuChange change = machine->driver_is_minimum && newest.change != CHANGE_LOST
                           ? change_on(comparing, machine, gpu)
                           : newest;
    // Compare only the parts that both versions have. A GPU's own lowest driver is a bare branch
    // such as 570, and a build that needs 570.26 has not raised it.
    Version before = version_max(newest.old_driver.version, machine->driver.version);
    if (!support_of(newest.old) || !support_of(newest.new) ||
        version_compare_shared(newest.new_driver.version, before) <= 0 ||
        version_compare_shared(newest.new_driver.version, newest.old_driver.version) <= 0)
        return change;
    const char *why = fault_of_driver(comparing, &any_driver, gpu, before);
    change.driver_rose = why || !comparing->scope->policy.waivers.count;
    change.why = why ? why : change.why;
    return change;
}

static int badness(const GpuChange *change)
{
    return (change->change == CHANGE_LOST) * 8 + change->is_loss * 4 +
           (change->new == VERDICT_UNKNOWN) * 2 + (change->change != CHANGE_NONE);
}

// Of several GPUs with one architecture, the one that fares worst is kept.
static void compare_on(const Comparing *comparing, const Machine *machine, const Gpu *gpu,
                       const char *examples)
{
    Comparison *comparison = comparing->comparison;
    bool has_one_driver = machine->driver.cuda.count && !machine->driver_is_minimum;
    GpuChange change = has_one_driver ? change_on(comparing, machine, gpu)
                                      : change_on_all_drivers(comparing, machine, gpu);
    change.examples = examples;
    change.is_loss = change.change == CHANGE_LOST || change.driver_rose ||
                     (change.change == CHANGE_TO_JIT && comparing->scope->fails_on_jit);
    comparison->driver_rose |= change.driver_rose;
    comparison->support_lost |= change.is_loss;
    EACH (other, &comparison->gpus) {
        if (other->arch == change.arch) {
            *other = badness(&change) > badness(other) ? change : *other;
            return;
        }
    }
    PUSH(comparing->arena, &comparison->gpus, change);
}

static void compare_gpus(Arena *arena, const Scope *scope, Comparison *comparison)
{
    Comparing comparing = {arena, scope, comparison};
    EACH (machine, &scope->machines) {
        EACH (gpu, &machine->gpus) {
            if (gpu->arch)
                compare_on(&comparing, machine, gpu, gpu->name);
            else
                PUSH(arena, &comparison->undecided,
                     str_format(arena, "the GPU of %s is not known",
                                machine->name ? machine->name : "the machine"));
        }
    }
    if (scope->machines.count)
        return;
    ListedArchs archs = listed_archs(arena, inventory_vendors(comparison->old.inventory) |
                                                inventory_vendors(comparison->new.inventory));
    EACH (arch, &archs)
        compare_on(&comparing, &scope->otherwise, &(Gpu){.arch = arch->arch}, arch->examples);
}

static bool oldest_glibc_is_below(const Scope *scope, Version glibc)
{
    EACH (machine, &scope->machines)
        if (version_compare(machine->glibc, glibc) < 0)
            return true;
    return !scope->machines.count && version_compare(scope->otherwise.glibc, glibc) < 0;
}

static Strings needed_only_by(Arena *arena, const Inventory *one, const Inventory *other)
{
    Requirements own = inventory_needs(arena, one), others = inventory_needs(arena, other);
    Map shared = {0};
    Strings only = {0};
    EACH (need, &others)
        map_add(arena, &shared, need->library);
    EACH (need, &own)
        if (!map_get(&shared, need->library))
            PUSH(arena, &only, need->library);
    return only;
}

static uint64_t size_of(const TargetSizes *sizes, Target target)
{
    EACH (size, sizes)
        if (target_compare(size->target, target) == 0)
            return size->bytes;
    return 0;
}

static void compare_sizes(Arena *arena, Comparison *comparison)
{
    TargetSizes old = inventory_code_sizes(arena, comparison->old.inventory),
                new = inventory_code_sizes(arena, comparison->new.inventory);
    Targets targets = {0};
    EACH (size, &old)
        targets_add(arena, &targets, size->target);
    EACH (size, &new)
        targets_add(arena, &targets, size->target);
    EACH (target, &targets)
        PUSH(arena, &comparison->sizes, {*target, size_of(&old, *target), size_of(&new, *target)});
}

// A file that was not read may have held any GPU's code, in either build.
static void note_unread(Arena *arena, const Inspection *build, Strings *undecided)
{
    EACH (finding, &build->findings)
        if (finding->effect != VERDICT_RUNS)
            PUSH(arena, undecided,
                 str_format(arena, "%s: %s", build->inventory->input, finding->message));
}

static void note_unsure_gpus(Arena *arena, Comparison *comparison)
{
    Strings names = {0};
    EACH (gpu, &comparison->gpus)
        if ((gpu->new == VERDICT_UNKNOWN &&support_of(gpu->old)) ||
            (gpu->old == VERDICT_UNKNOWN && gpu->new > VERDICT_UNKNOWN))
            PUSH(arena, &names, arch_name(arena, gpu->arch));
    if (names.count)
        PUSH(arena, &comparison->undecided,
             str_format(arena, "one build is unknown on %s", str_join(arena, &names, ", ")));
}

Comparison compare_builds(Arena *arena, const Scope *scope, const Inventory *old,
                          const Inventory *new)
{
    const KernelLookup *facts = scope->policy.facts;
    bool is_about_all = !scope->machines.count && !scope->otherwise.driver.cuda.count &&
                        !scope->policy.waivers.count;
    Comparison comparison = {survey(arena, facts, old), survey(arena, facts, new),
                             .needs_added = needed_only_by(arena, new, old),
                             .needs_removed = needed_only_by(arena, old, new)};
    comparison.driver_rose =
        is_about_all && rose(&comparison.old.min_driver, &comparison.new.min_driver);
    comparison.glibc_rose = rose(&comparison.old.min_glibc, &comparison.new.min_glibc) &&
                            oldest_glibc_is_below(scope, comparison.new.min_glibc.version);
    comparison.support_lost = comparison.driver_rose || comparison.glibc_rose;
    compare_gpus(arena, scope, &comparison);
    compare_sizes(arena, &comparison);
    note_unread(arena, &comparison.old, &comparison.undecided);
    note_unread(arena, &comparison.new, &comparison.undecided);
    if (!comparison.undecided.count)
        note_unsure_gpus(arena, &comparison);
    comparison.unused_waivers = unused_waivers(arena, &scope->policy.waivers);
    return comparison;
}
