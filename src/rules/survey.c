// The reverse question: on which GPUs and drivers does an input run?
#include "rules/judge.h"

#include "base/map.h"
#include "rules/rules.h"
#include "tables/archs.h"

static Floor lowest_glibc(const Inventory *inventory)
{
    Floor floor = {0};
    EACH (binary, &inventory->binaries)
        floor_raise(&floor, (Floor){(*binary)->glibc, (*binary)->name, NULL});
    return floor;
}

// The GPUs that an input covers do not depend on whether it loads on this machine.
static const Inventory *without_load_faults(Arena *arena, const Inventory *inventory)
{
    Inventory *copy = arena_copy(arena, inventory, sizeof *inventory);
    copy->entry_points = (EntryPoints){0};
    if (inventory_uses_gpu(inventory))
        copy->unread = (UnreadFiles){0};
    EACH (entry, &inventory->entry_points) {
        EntryPoint loading = *entry;
        loading.faults = (LoadFaults){0};
        loading.conflicts = (Conflicts){0};
        PUSH(arena, &copy->entry_points, loading);
    }
    return copy;
}

// The lowest driver among the GPUs with the best verdict.
static Floor lowest_driver(const Judgements *gpus)
{
    const Judgement *best = NULL;
    EACH (gpu, gpus) {
        if (!gpu->min_driver.version.count)
            continue;
        int order =
            best ? (int)MAX(gpu->verdict, VERDICT_JIT) - (int)MAX(best->verdict, VERDICT_JIT) : -1;
        if (order < 0 ||
            (order == 0 && version_compare(gpu->min_driver.version, best->min_driver.version) < 0))
            best = gpu;
    }
    return best ? best->min_driver : (Floor){0};
}

// Whether a table of GPUs is worth showing. With no device code, every row would say the same.
static bool tells_gpus_apart(const Inventory *inventory)
{
    EACH (entry, &inventory->entry_points)
        if (entry->request->binary->code_sets.count || inventory->is_environment)
            return true;
    return false;
}

Inspection survey(Arena *arena, const KernelLookup *facts, const Inventory *inventory)
{
    static const Machine any_driver = {0};
    Inspection inspection = {.inventory = inventory, .min_glibc = lowest_glibc(inventory)};
    // Waive what does not depend on the GPU. Unread files are listed beside the table instead.
    Policy policy = {.facts = facts, .brief = true};
    PUSH(arena, &policy.waivers, {.rule = RULE_FILE_DAMAGED});
    PUSH(arena, &policy.waivers, {.rule = RULE_COMPILER_MISSING});
    PUSH(arena, &policy.waivers, {.rule = RULE_IMAGE_REQUIREMENT});
    const Inventory *loading = without_load_faults(arena, inventory);
    ListedArchs archs = listed_archs(arena, inventory_vendors(inventory));
    EACH (arch, &archs)
        PUSH(arena, &inspection.gpus,
             judge(arena, &policy, loading, &any_driver, &(Gpu){.arch = arch->arch}));
    inspection.min_driver = lowest_driver(&inspection.gpus);
    Outcome unread = {0};
    list_unread_files(&(RuleContext){.arena = arena}, inventory, &unread);
    judge_archive_info(&(RuleContext){.arena = arena}, inventory, &unread);
    inspection.findings = unread.findings;
    if (!tells_gpus_apart(inventory)) {
        inspection.gpus.count = 0;
        if (!inspection.min_driver.file)
            inspection.min_driver = (Floor){0};
    }
    return inspection;
}

typedef VEC(Evidence) CoveredGpus;

static CoveredGpus covered_gpus(Arena *arena, const KernelLookup *facts, const Inventory *inventory)
{
    static const struct {
        Verdict verdict;
        const char *label;
    } rows[] = {{VERDICT_RUNS, "covers"}, {VERDICT_JIT, "by JIT"}, {VERDICT_PARTIAL, "in part"}};
    Inspection inspection = survey(arena, facts, inventory);
    CoveredGpus covered = {0};
    EACH_ROW (row, rows) {
        Strings gpus = {0};
        EACH (gpu, &inspection.gpus)
            if (gpu->verdict == row->verdict)
                PUSH(arena, &gpus,
                     str_format(arena, "%s (%s)", arch_name(arena, gpu->gpu.arch),
                                listed_arch(gpu->gpu.arch).examples));
        if (gpus.count)
            PUSH(arena, &covered, {row->label, str_join(arena, &gpus, ", ")});
    }
    return covered;
}

void add_coverage(Arena *arena, const KernelLookup *facts, const Judgements *judgements)
{
    Map by_input = {0};
    EACH (judgement, judgements)
        EACH (finding, &judgement->findings) {
            if (!finding->lacks_gpu)
                continue;
            const char *key = str_address(arena, judgement->inventory);
            CoveredGpus *covered = map_get(&by_input, key);
            if (!covered) {
                covered = NEW(arena, CoveredGpus);
                *covered = covered_gpus(arena, facts, judgement->inventory);
                map_put(arena, &by_input, key, covered);
            }
            EACH (evidence, covered)
                PUSH(arena, &finding->evidence, *evidence);
        }
}
