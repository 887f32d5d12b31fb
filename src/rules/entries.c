#include "rules/entries.h"

#include "base/path.h"
#include "rules/candidates.h"
#include "rules/conflicts.h"
#include "rules/limits.h"
#include "rules/loading.h"
#include "tables/components.h"
#include "tables/libraries.h"

typedef struct {
    const RuleContext *context;
    const Waivers *waivers;
    const Inventory *inventory;
    Outcome *outcome;
    PackageVerdicts *packages;
    Map places;   // what a finding says -> its index in `outcome`
    Map blamed;   // a package's address -> the Conflict that its load faults have been put down to
    Map verdicts; // a package's address -> its index in `packages`
} Gatherer;

static bool says_more(const Finding *finding, const Finding *other)
{
    if (finding->ignored != other->ignored)
        return other->ignored;
    return finding->effect != other->effect ? finding->effect > other->effect
                                            : finding->severity > other->severity;
}

// Many entries may load one file. Its finding stands once, as it is for the one that needs it most.
static void keep_once(Gatherer *gatherer, const char *key, Finding finding)
{
    Arena *arena = gatherer->context->arena;
    Findings *findings = &gatherer->outcome->findings;
    const size_t *place = map_get(&gatherer->places, key);
    if (place && says_more(&finding, &findings->items[*place]))
        findings->items[*place] = finding;
    if (place)
        return;
    map_put(arena, &gatherer->places, key, arena_copy(arena, &findings->count, sizeof(size_t)));
    PUSH(arena, findings, finding);
}

static void limit_to_entry(Arena *arena, Finding *finding, const Candidate *candidate)
{
    const EntryPoint *entry = candidate->entry;
    if (finding->severity == SEVERITY_ERROR && entry->named_at) {
        finding->evidence.capacity = finding->evidence.count; // other entries share the list
        PUSH(arena, &finding->evidence, {"named at", entry->named_at});
    }
    // A framework for the other vendor lacks more than a feature.
    if (finding->is_about_vendor && entry->feature && entry->package &&
        entry->package->build.framework && candidate->need == NEED_FEATURE)
        return;
    bool has_no_name = !entry->feature && candidate->need == NEED_FEATURE;
    limit_to_need(arena, finding, candidate->need,
                  has_no_name ? str_format(arena, "what uses %s", entry->binary->name)
                              : entry->feature);
}

// vllm imports TileLang for a few kernels. That counts if TileLang fails, and not if a feature of
// it does.
static bool is_uncounted(const EntryPoint *entry, Verdict effect)
{
    return entry->is_dependency ||
           (entry->is_needed_later && (effect == VERDICT_PARTIAL || effect == VERDICT_JIT));
}

// Returns what they make of the entry's package.
static Verdict gather(Gatherer *gatherer, const Candidate *candidate, const Findings *findings)
{
    Arena *arena = gatherer->context->arena;
    const Package *package = candidate->entry->package;
    Verdict verdict = VERDICT_RUNS;
    EACH (original, findings) {
        Finding finding = *original;
        const char *key = str_format(arena, "%d %s %s", finding.rule,
                                     finding.path ? finding.path : "", finding.message);
        finding.found_for = package;
        // The libraries that a package brings lack a GPU for the same reason that it does.
        if (package && finding.cause && !finding.is_about_vendor &&
            (finding.rule == RULE_NO_KERNEL_IMAGE || finding.rule == RULE_NEEDS_JIT))
            finding.cause = str_format(arena, "%s %s", finding.cause, package->name);
        limit_to_entry(arena, &finding, candidate);
        verdict = MAX(verdict, apply_waivers(gatherer->waivers, &(Findings){&finding, 1, 1}));
        if (is_uncounted(candidate->entry, finding.effect))
            limit_to_dependency(arena, &finding, package);
        keep_once(gatherer, key, finding);
    }
    return verdict;
}

// A package that uses no GPU gets a line only if something is wrong with it.
static void count_package(Gatherer *gatherer, const EntryPoint *entry, Verdict verdict)
{
    Arena *arena = gatherer->context->arena;
    PackageVerdicts *packages = gatherer->packages;
    if (!entry->package || (!entry->uses_gpu && verdict == VERDICT_RUNS))
        return;
    const char *key = str_address(arena, entry->package);
    if (!map_get(&gatherer->verdicts, key)) {
        map_put(arena, &gatherer->verdicts, key,
                arena_copy(arena, &packages->count, sizeof(size_t)));
        PUSH(arena, packages, {entry->package, VERDICT_RUNS, entry->is_dependency});
    }
    PackageVerdict *line = &packages->items[*(const size_t *)map_get(&gatherer->verdicts, key)];
    line->verdict = MAX(line->verdict, verdict);
    line->is_dependency = is_uncounted(entry, line->verdict);
}

static bool lacks_kernels(const Candidate *candidate)
{
    EACH (finding, &candidate->files.items[0]->findings)
        if (finding->rule == RULE_NO_KERNEL_IMAGE && finding->effect != VERDICT_UNKNOWN)
            return true;
    return false;
}

// A package that loads, as surely, a second file with code for just this GPU must be choosing
// between the two. dew-flash-attn has one for sm_80 and sm_120, and one for sm_90a.
static bool has_counterpart(const Candidates *all, const Candidate *candidate)
{
    const EntryPoint *entry = candidate->entry;
    if (!entry->package || entry->is_inherited || !entry->named_at || !lacks_kernels(candidate))
        return false;
    EACH (other, all)
        if ((*other)->entry->package == entry->package &&
            (*other)->entry->need >= MAX(entry->need, NEED_FEATURE) &&
            !(*other)->entry->is_inherited && binary_is_for_chosen_gpus((*other)->entry->binary) &&
            (*other)->match.side == SIDE_OWN && !lacks_kernels(*other))
            return true;
    return false;
}

static void gather_files(Gatherer *gatherer, const Candidates *all, const Candidate *candidate)
{
    if (has_counterpart(all, candidate))
        EACH (finding, &candidate->files.items[0]->findings)
            if (finding->rule == RULE_NO_KERNEL_IMAGE)
                limit_to_note(finding);
    Verdict verdict = VERDICT_RUNS;
    size_t count = candidate->need == NEED_UNSEEN ? 1 : candidate->files.count;
    for (size_t i = 0; i < count; i++)
        verdict = MAX(verdict, gather(gatherer, candidate, &candidate->files.items[i]->findings));
    Need least = candidate->entry->is_needed_later ? NEED_ESSENTIAL : NEED_FEATURE;
    if (candidate->need >= least && !candidate->entry->is_dependency)
        floor_raise(&gatherer->outcome->min_driver, candidate->min_driver);
    count_package(gatherer, candidate->entry, verdict);
}

// The faults of the entries that one package needs equally, for the same feature.
typedef struct {
    const Candidate *first;
    LoadFaults faults;
    bool is_for_extras; // each fault is such a one as lacks_only_an_extra() tells
} FaultBatch;

// A publisher ships optional modules for libraries that it does not install: torch's for
// libnccl_ep, Numba's for libtbb, CuPy's for cuTENSOR. Their absence asks nothing of the reader.
// That of the toolkit's libraries does, and so does a GPU module's in a package that may have no
// other.
static bool lacks_only_an_extra(const Candidate *candidate, const LoadFault *fault)
{
    const EntryPoint *entry = candidate->entry;
    const LibraryInfo *library = fault->name ? library_name(path_name(fault->name)).info : NULL;
    Component component = library ? component_named(library->name) : COMPONENT_COUNT;
    return candidate->need == NEED_OPTIONAL && entry->package && entry->binary->is_python_module &&
           (entry->package->build.framework || !binary_uses_gpu(entry->binary)) &&
           !entry->is_main && !entry->holds_kernels && fault->kind == FAULT_MISSING &&
           fault->requester && !fault->copy_elsewhere && !fault->other_release && !fault->lost_by &&
           !fault->is_observed &&
           (component == COMPONENT_COUNT || !component_info(component)->in_toolkit);
}

static void gather_batch(Gatherer *gatherer, const FaultBatch *batch)
{
    const RuleContext *context = gatherer->context;
    const EntryPoint *entry = batch->first->entry;
    LoadFaults explained = {0}, others = {0};
    EACH (fault, &batch->faults) {
        bool is_explained = entry->built_for && conflict_explains(entry->built_for, *fault);
        LoadFaults *list = is_explained ? &explained : &others;
        PUSH(context->arena, list, *fault);
    }
    Outcome loading = {0};
    judge_load_faults(context, gatherer->inventory, &explained, &loading);
    blame_conflict(context, entry, &loading);
    if (explained.count && batch->first->need >= entry->built_for->need)
        map_put(context->arena, &gatherer->blamed, str_address(context->arena, entry->package),
                entry->built_for);
    judge_load_faults(context, gatherer->inventory, &others, &loading);
    EACH (finding, &loading.findings)
        if (batch->is_for_extras) {
            limit_to_need(context->arena, finding, NEED_OPTIONAL, entry->feature);
            finding->severity = SEVERITY_NOTE;
        }
    count_package(gatherer, entry, gather(gatherer, batch->first, &loading.findings));
}

static void gather_whole_package(Gatherer *gatherer, const Candidate *candidate)
{
    const RuleContext *context = gatherer->context;
    const EntryPoint *entry = candidate->entry;
    Outcome outcome = {0};
    judge_conflicts(context, entry,
                    map_get(&gatherer->blamed, str_address(context->arena, entry->package)),
                    &outcome);
    judge_known_failures(context, gatherer->inventory, entry, &outcome);
    count_package(gatherer, entry, gather(gatherer, candidate, &outcome.findings));
}

static void gather_faults(Gatherer *gatherer, const Candidates *candidates)
{
    Arena *arena = gatherer->context->arena;
    VEC(FaultBatch *) batches = {0};
    Map by_key = {0}, seen = {0};
    EACH (candidate, candidates) {
        const EntryPoint *entry = (*candidate)->entry;
        if (!entry->faults.count || is_other_vendors((*candidate)->match))
            continue;
        bool is_for_extras = true;
        EACH (fault, &entry->faults)
            is_for_extras &= lacks_only_an_extra(*candidate, *fault);
        const char *key =
            str_format(arena, "%p %d %d %d %s", (const void *)entry->package, (*candidate)->need,
                       entry->is_inherited, is_for_extras, entry->feature ? entry->feature : "");
        FaultBatch *batch = map_get(&by_key, key);
        if (!batch) {
            batch = arena_copy(arena, &(FaultBatch){*candidate, .is_for_extras = is_for_extras},
                               sizeof *batch);
            map_put(arena, &by_key, key, batch);
            PUSH(arena, &batches, batch);
        }
        EACH (fault, &entry->faults)
            if (map_add(arena, &seen, str_format(arena, "%s %p", key, (const void *)*fault)))
                PUSH(arena, &batch->faults, *fault);
    }
    EACH (batch, &batches)
        gather_batch(gatherer, *batch);
}

// A package cannot use the GPU at all without its main file, if none of its others will do.
static void raise_main_files(Arena *arena, const Candidates *candidates)
{
    SCRATCH(scratch, arena);
    Map has_other = {0};
    EACH (candidate, candidates) {
        const EntryPoint *entry = (*candidate)->entry;
        if (entry->holds_kernels && !entry->is_main && (*candidate)->verdict != VERDICT_FAILS)
            map_add(scratch, &has_other, str_address(scratch, entry->package));
    }
    EACH (candidate, candidates)
        if ((*candidate)->entry->is_main &&
            !((*candidate)->entry->may_fail_to_load && (*candidate)->entry->faults.count) &&
            !map_get(&has_other, str_address(scratch, (*candidate)->entry->package)))
            (*candidate)->need = NEED_ESSENTIAL;
}

// A package's own entries come first, so that a finding speaks of the package that it is about.
static Candidates own_first(Arena *arena, const Candidates *candidates)
{
    Candidates ordered = {0};
    for (int inherited = 0; inherited <= 1; inherited++)
        EACH (candidate, candidates)
            if ((*candidate)->entry->is_inherited == inherited)
                PUSH(arena, &ordered, *candidate);
    return ordered;
}

void judge_entry_points(const RuleContext *context, const Waivers *waivers,
                        const Inventory *inventory, Outcome *outcome, PackageVerdicts *packages)
{
    Gatherer gatherer = {context, waivers, inventory, outcome, packages, .places = {0}};
    Candidates all = judge_candidates(context, waivers, inventory, outcome);
    Candidates candidates = own_first(context->arena, &all);
    raise_main_files(context->arena, &candidates);
    EACH (candidate, &candidates)
        count_package(&gatherer, (*candidate)->entry, VERDICT_RUNS);
    gather_faults(&gatherer, &candidates);
    EACH (candidate, &candidates) {
        gather_files(&gatherer, &candidates, *candidate);
        if ((*candidate)->entry->is_whole_package && !is_other_vendors((*candidate)->match))
            gather_whole_package(&gatherer, *candidate);
    }
}
