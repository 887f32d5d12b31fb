// Applies the rules to each entry point with all that it loads, and picks among variants.
#include "base/path.h"
#include "rules/conflicts.h"
#include "rules/rules.h"
#include "tables/components.h"
#include "tables/libraries.h"

typedef struct {
    const RuleContext *context;
    const Inventory *inventory;
    Outcome *outcome;
    PackageVerdicts *packages;
    Map places;   // a finding's rule, path and message -> its index in `outcome`
    Map blamed;   // a package's address -> the Conflict that explains its load faults
    Map verdicts; // a package's address -> its index in `packages`
} Gatherer;

static void limit_to_entry(Arena *arena, Finding *finding, const Candidate *candidate)
{
    const Request *request = candidate->request;
    if (finding->severity == SEVERITY_ERROR && request->named_at) {
        finding->evidence.capacity = finding->evidence.count; // other entries share the list
        PUSH(arena, &finding->evidence, {"named at", request->named_at});
    }
    // A framework that is built for the other vendor loses the whole GPU, and not just one feature.
    if (finding->is_about_vendor && request->feature && request->package &&
        request->package->build.framework && candidate->need == NEED_FEATURE)
        return;
    bool has_no_name = !request->feature && candidate->need == NEED_FEATURE;
    limit_to_need(arena, finding, candidate->need,
                  has_no_name ? str_format(arena, "what uses %s", request->binary->name)
                              : request->feature);
}

// Whether a package's fault is left out of the input's verdict. A package that is imported later
// counts only if it fails outright: vllm imports TileLang for a few kernels, and does not need all
// of TileLang's features.
static bool is_uncounted(const Request *request, Verdict effect)
{
    return request->is_dependency ||
           (request->is_needed_later && (effect == VERDICT_PARTIAL || effect == VERDICT_JIT));
}

// Adds the findings, limited to the entry's need. Returns the verdict that they give its package.
static Verdict gather(Gatherer *gatherer, const Candidate *candidate, const Findings *findings)
{
    Arena *arena = gatherer->context->arena;
    const Package *package = candidate->request->package;
    Verdict verdict = VERDICT_RUNS;
    EACH (original, findings) {
        Finding finding = *original;
        const char *key = str_format(arena, "%d %s %s", finding.rule,
                                     finding.path ? finding.path : "", finding.message);
        finding.found_for = package;
        // Group by package: a package and the libraries that it brings lack a GPU for one reason.
        if (package && finding.cause && !finding.is_about_vendor &&
            (finding.rule == RULE_NO_KERNEL_IMAGE || finding.rule == RULE_NEEDS_JIT))
            finding.cause = str_format(arena, "%s %s", finding.cause, package->name);
        limit_to_entry(arena, &finding, candidate);
        verdict =
            MAX(verdict, apply_waivers(gatherer->context->waivers, &(Findings){&finding, 1, 1}));
        if (is_uncounted(candidate->request, finding.effect))
            limit_to_dependency(arena, &finding, package);
        add_finding_once(arena, &gatherer->outcome->findings, &gatherer->places, key, finding);
    }
    return verdict;
}

// A package that uses no GPU gets a line only if something is wrong with it.
static void update_package_line(Gatherer *gatherer, const Request *request, Verdict verdict)
{
    Arena *arena = gatherer->context->arena;
    PackageVerdicts *packages = gatherer->packages;
    if (!request->package || (!request->uses_gpu && verdict == VERDICT_RUNS))
        return;
    const char *key = str_address(arena, request->package);
    if (!map_get(&gatherer->verdicts, key)) {
        map_put(arena, &gatherer->verdicts, key,
                arena_copy(arena, &packages->count, sizeof(size_t)));
        PUSH(arena, packages, {request->package, VERDICT_RUNS, request->is_dependency});
    }
    PackageVerdict *line = &packages->items[*(const size_t *)map_get(&gatherer->verdicts, key)];
    line->verdict = MAX(line->verdict, verdict);
    line->is_dependency = is_uncounted(request, line->verdict);
}

static bool lacks_kernels(const Candidate *candidate)
{
    EACH (finding, &candidate->files.items[0]->findings)
        if (finding->rule == RULE_NO_KERNEL_IMAGE && finding->effect != VERDICT_UNKNOWN)
            return true;
    return false;
}

// Whether the file lacks kernels only because a sibling file has them. If a package is as sure to
// load a second file that is built for just this GPU, it must choose between the two.
// dew-flash-attn has one file for sm_80 and sm_120, and one for sm_90a.
static bool has_counterpart(const Candidates *all, const Candidate *candidate)
{
    const Request *request = candidate->request;
    if (!request->package || request->is_inherited || !request->named_at ||
        !lacks_kernels(candidate))
        return false;
    EACH (other, all)
        if ((*other)->request->package == request->package &&
            (*other)->request->need >= MAX(request->need, NEED_FEATURE) &&
            !(*other)->request->is_inherited &&
            binary_is_for_chosen_gpus((*other)->request->binary) &&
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
    Need least = candidate->request->is_needed_later ? NEED_ESSENTIAL : NEED_FEATURE;
    if (candidate->need >= least && !candidate->request->is_dependency)
        floor_raise(&gatherer->outcome->min_driver, candidate->min_driver);
    update_package_line(gatherer, candidate->request, verdict);
}

// Load faults that are reported together: those of one package, with the same need and feature.
typedef struct {
    const Candidate *first;
    LoadFaults faults;
    bool is_for_extras; // lacks_only_an_extra() holds for every fault
} FaultBatch;

// A publisher ships optional modules for libraries that it does not install: torch's for
// libnccl_ep, Numba's for libtbb, CuPy's for cuTENSOR. Such a missing library asks nothing of the
// reader, unless it is part of the toolkit, or the module may be the package's only GPU module.
static bool lacks_only_an_extra(const Candidate *candidate, const LoadFault *fault)
{
    const Request *request = candidate->request;
    const LibraryInfo *library = fault->name ? library_name(path_name(fault->name)).info : NULL;
    Component component = library ? component_named(library->name) : COMPONENT_COUNT;
    return candidate->need == NEED_OPTIONAL && request->package &&
           request->binary->is_python_module &&
           (request->package->build.framework || !binary_has_gpu_trace(request->binary)) &&
           !request->is_main && !request->holds_kernels && fault->kind == FAULT_MISSING &&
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
        map_put(context->arena, &gatherer->blamed,
                str_address(context->arena, entry->request->package), entry->built_for);
    judge_load_faults(context, gatherer->inventory, &others, &loading);
    EACH (finding, &loading.findings)
        if (batch->is_for_extras) {
            limit_to_need(context->arena, finding, NEED_OPTIONAL, entry->request->feature);
            finding->severity = SEVERITY_NOTE;
        }
    update_package_line(gatherer, entry->request,
                        gather(gatherer, batch->first, &loading.findings));
}

static void gather_whole_package(Gatherer *gatherer, const Candidate *candidate)
{
    const RuleContext *context = gatherer->context;
    const EntryPoint *entry = candidate->entry;
    Outcome outcome = {0};
    judge_conflicts(
        context, entry,
        map_get(&gatherer->blamed, str_address(context->arena, entry->request->package)), &outcome);
    judge_known_failures(context, gatherer->inventory, entry, &outcome);
    update_package_line(gatherer, entry->request, gather(gatherer, candidate, &outcome.findings));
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
            str_format(arena, "%p %d %d %d %s", (const void *)entry->request->package,
                       (*candidate)->need, entry->request->is_inherited, is_for_extras,
                       entry->request->feature ? entry->request->feature : "");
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

// A package's main file is essential if all its other files with kernels fail.
static void make_main_files_essential(Arena *arena, const Candidates *candidates)
{
    SCRATCH(scratch, arena);
    Map has_other = {0};
    EACH (candidate, candidates) {
        const Request *request = (*candidate)->request;
        if (request->holds_kernels && !request->is_main && (*candidate)->verdict != VERDICT_FAILS)
            map_add(scratch, &has_other, str_address(scratch, request->package));
    }
    EACH (candidate, candidates)
        if ((*candidate)->request->is_main &&
            !((*candidate)->request->may_fail_to_load && (*candidate)->entry->faults.count) &&
            !map_get(&has_other, str_address(scratch, (*candidate)->request->package)))
            (*candidate)->need = NEED_ESSENTIAL;
}

// Orders a package's own entry points before inherited ones, so that a shared finding is attributed
// to the package that owns the file.
static Candidates own_first(Arena *arena, const Candidates *candidates)
{
    Candidates ordered = {0};
    for (int inherited = 0; inherited <= 1; inherited++)
        EACH (candidate, candidates)
            if ((*candidate)->request->is_inherited == inherited)
                PUSH(arena, &ordered, *candidate);
    return ordered;
}

void judge_entry_points(const RuleContext *context, const Inventory *inventory, Outcome *outcome,
                        PackageVerdicts *packages)
{
    Gatherer gatherer = {context, inventory, outcome, packages, .places = {0}};
    Candidates all = judge_candidates(context, inventory, outcome);
    Candidates candidates = own_first(context->arena, &all);
    make_main_files_essential(context->arena, &candidates);
    EACH (candidate, &candidates)
        update_package_line(&gatherer, (*candidate)->request, VERDICT_RUNS);
    gather_faults(&gatherer, &candidates);
    EACH (candidate, &candidates) {
        gather_files(&gatherer, &candidates, *candidate);
        if ((*candidate)->request->is_whole_package && !is_other_vendors((*candidate)->match))
            gather_whole_package(&gatherer, *candidate);
    }
}
