#include "rules/candidates.h"

#include "base/map.h"
#include "rules/compilers.h"
#include "rules/device_code.h"
#include "rules/driver.h"
#include "rules/limits.h"
#include "rules/loading.h"
#include "rules/packages.h"
#include "rules/vendor.h"
#include "tables/libraries.h"

typedef struct {
    const RuleContext *context;
    const Waivers *waivers;
    const Inventory *inventory;
    Map results; // a dependency's path -> Outcome
} EntryJudge;

typedef struct {
    bool is_system;   // a machine that states its platform brings its own
    bool is_dlopened; // it, or a library that needs it
} Role;

// AMD's libraries come bundled in wheels, where one is no more asked about than if it were loaded.
static bool is_asked_about(const EntryJudge *judge, const Binary *binary, const EntryPoint *entry)
{
    return entry && !(binary->vendors == VENDOR_AMD && judge->inventory->is_folder);
}

// A package's dispatch code looks at the GPU, and not at whether the driver can load the file.
static bool is_called_on(const FileRule *rule, Arch gpu)
{
    return rule && rule->from_arch && arch_vendor(gpu) == VENDOR_NVIDIA &&
           arch_is_within(gpu, rule->from_arch, rule->below_arch);
}

// `entry` is set if the file is where that entry starts.
static Outcome *judge_file(const EntryJudge *judge, const Binary *binary, const EntryPoint *entry,
                           Role role)
{
    const RuleContext *context = judge->context;
    Outcome *outcome = NEW(context->arena, Outcome);
    if (entry && entry->is_whole_package)
        return outcome;
    if (context->arch) { // without a known GPU, only whether it loads can be judged
        judge_driver_imports(context, binary, outcome);
        bool starts = judge_runtime(context, binary, outcome);
        if (kernels_decide(binary, entry != NULL))
            judge_device_code(context, binary, starts, outcome);
    } else if (context->gpu.arch & ARCH_AMD &&
               kernels_decide(binary, is_asked_about(judge, binary, entry))) {
        judge_device_code(context, binary, true, outcome);
    }
    if (entry && entry->is_optional) {
        outcome->min_driver = (Floor){0};
        EACH (finding, &outcome->findings)
            if (finding->severity != SEVERITY_ERROR ||
                !is_called_on(entry->rule, context->gpu.arch))
                limit_to_note(finding);
    }
    if (!role.is_system)
        judge_platform(context, binary, outcome);
    if (role.is_dlopened)
        judge_executable_stack(context, judge->inventory, binary, outcome);
    judge_overlap(context, binary, entry, outcome);
    return outcome;
}

static Outcome *judge_dependency(EntryJudge *judge, const LoadedFile *file)
{
    Outcome *result = map_get(&judge->results, file->binary->path);
    if (!result) {
        bool is_system =
            !file->binary->package && (file->via == VIA_CACHE || file->via == VIA_SYSTEM_FOLDER ||
                                       file->binary->kind == BINARY_PROGRAM);
        const LoadedFile *root = file;
        while (root && !root->opened_at_run_time)
            root = root->requester;
        result = judge_file(judge, file->binary, NULL, (Role){is_system, root != NULL});
        map_put(judge->context->arena, &judge->results, file->binary->path, result);
    }
    return result;
}

// Nothing else about it matters, so that is its only finding.
static Outcome *judge_other_vendors(const EntryJudge *judge, VendorMatch match, bool is_spare)
{
    Outcome *outcome = NEW(judge->context->arena, Outcome);
    report_other_vendor(judge->context, match, is_spare, outcome);
    return outcome;
}

// Many packages may share a finding, and a waiver may name one of them.
static Verdict verdict_of(const EntryJudge *judge, const Outcome *outcome, const Package *package)
{
    Verdict verdict = VERDICT_RUNS;
    EACH (original, &outcome->findings) {
        Finding finding = *original;
        finding.found_for = package;
        verdict = MAX(verdict, apply_waivers(judge->waivers, &(Findings){&finding, 1, 1}));
    }
    return verdict;
}

static Candidate judge_entry(EntryJudge *judge, const EntryPoint *entry)
{
    Arena *arena = judge->context->arena;
    Candidate candidate = {entry, .match = vendor_match_of(judge->context, entry),
                           .need = entry->need};
    // Of a package that uses no GPU, all that is asked is whether it loads.
    bool is_followed = entry->uses_gpu || !judge->inventory->is_environment;
    bool has_vendor = is_followed && !(entry->is_whole_package && !entry->binary->vendors &&
                                       !package_profile(entry->package)->serves_both_vendors);
    candidate.match = has_vendor ? candidate.match : (VendorMatch){SIDE_NEITHER};
    if (is_other_vendors(candidate.match)) {
        PUSH(arena, &candidate.files, judge_other_vendors(judge, candidate.match, false));
        candidate.verdict = verdict_of(judge, candidate.files.items[0], entry->package);
        return candidate;
    }
    PUSH(arena, &candidate.files, map_get(&judge->results, entry->binary->path));
    EACH (file, &entry->loaded)
        if (is_followed && (*file)->binary && (*file)->binary != entry->binary)
            PUSH(arena, &candidate.files, judge_dependency(judge, *file));
    if (entry->tools.count) {
        Outcome *compiling = NEW(arena, Outcome);
        judge_tools(judge->context, judge->inventory, entry, compiling);
        PUSH(arena, &candidate.files, compiling);
    }
    Outcome loading = {0};
    judge_load_faults(judge->context, judge->inventory, &entry->faults, &loading);
    candidate.verdict = verdict_of(judge, &loading, entry->package);
    EACH (file, &candidate.files) {
        candidate.verdict = MAX(candidate.verdict, verdict_of(judge, *file, entry->package));
        floor_raise(&candidate.min_driver, (*file)->min_driver);
    }
    return candidate;
}

// All the entries that have one label.
typedef struct {
    Verdict verdict;
    size_t faults;
    Floor min_driver;
    bool is_other_vendors;
} Build;

static bool is_better(const Build *a, const Build *b)
{
    if (a->is_other_vendors != b->is_other_vendors)
        return b->is_other_vendors;
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict;
    if (a->faults != b->faults) // when none will do, the one that at least loads has the real cause
        return a->faults < b->faults;
    return version_compare(a->min_driver.version, b->min_driver.version) < 0;
}

static Build *build_of(Arena *arena, Map *builds, Variant variant)
{
    const char *key = str_format(arena, "%s\n%s", variant.group, variant.label);
    if (!map_get(builds, key))
        map_put(arena, builds, key, NEW(arena, Build));
    return map_get(builds, key);
}

// Of alternatives, only the one that does best counts.
static Candidates choose_variants(EntryJudge *judge)
{
    Arena *arena = judge->context->arena;
    Candidates all = {0}, counted = {0};
    Map builds = {0}, best_of_group = {0};
    EACH (entry, &judge->inventory->entry_points) {
        Candidate candidate = judge_entry(judge, entry);
        PUSH(arena, &all, arena_copy(arena, &candidate, sizeof candidate));
        if (!entry->variant.group)
            continue;
        Build *build = build_of(arena, &builds, entry->variant);
        build->verdict = MAX(build->verdict, candidate.verdict);
        build->faults += entry->faults.count;
        build->is_other_vendors |= is_other_vendors(candidate.match);
        floor_raise(&build->min_driver, candidate.min_driver);
    }
    EACH (entry, &judge->inventory->entry_points) {
        if (!entry->variant.group)
            continue;
        const Build *best = map_get(&best_of_group, entry->variant.group);
        const Build *build = build_of(arena, &builds, entry->variant);
        if (!best || is_better(build, best))
            map_put(arena, &best_of_group, entry->variant.group, build);
    }
    EACH (candidate, &all) {
        Variant variant = (*candidate)->entry->variant;
        if (!variant.group ||
            map_get(&best_of_group, variant.group) == build_of(arena, &builds, variant))
            PUSH(arena, &counted, *candidate);
    }
    return counted;
}

// Who has something for this GPU's vendor.
typedef struct {
    Map packages, unbundled; // by address; the latter have entries beside the vendors' libraries
    bool has_any, has_vendor_library;
} Support;

static Support support_in(Arena *arena, const Candidates *candidates)
{
    Support support = {0};
    EACH (candidate, candidates)
        if (!(*candidate)->entry->binary->library.name && !(*candidate)->entry->is_inherited &&
            !(*candidate)->entry->is_whole_package)
            map_add(arena, &support.unbundled, str_address(arena, (*candidate)->entry->package));
    EACH (candidate, candidates) {
        const EntryPoint *entry = (*candidate)->entry;
        const char *key = str_address(arena, entry->package);
        support.has_vendor_library |= entry->binary->library.name != NULL;
        if ((*candidate)->match.side != SIDE_OWN || entry->is_inherited ||
            (entry->binary->library.name && map_get(&support.unbundled, key)))
            continue;
        support.has_any = true;
        map_add(arena, &support.packages, key);
    }
    return support;
}

// A package that has builds for both vendors picks one. The other vendor's own packages, and those
// that only know its libraries by name, are no fault beside something that suits this GPU.
static bool is_spare(Arena *arena, const Support *support, const Candidate *candidate)
{
    const Package *package = candidate->entry->package;
    if (map_get(&support->packages, str_address(arena, package)) && !candidate->entry->is_inherited)
        return true;
    return support->has_any &&
           (candidate->match.side == SIDE_DOUBTED || candidate->entry->is_optional ||
            package_profile(package)->role != ROLE_PLAIN);
}

// Takes out what this GPU has no need of. The files of rocBLAS and its like are theirs to choose.
static void set_aside_spares(const EntryJudge *judge, Candidates *candidates, Outcome *outcome)
{
    Arena *arena = judge->context->arena;
    SCRATCH(scratch, arena);
    Support support = support_in(scratch, candidates);
    size_t kept = 0;
    EACH (candidate, candidates) {
        const EntryPoint *entry = (*candidate)->entry;
        VendorMatch match = (*candidate)->match;
        if (support.has_vendor_library && is_library_kernel_file(entry->binary->name))
            continue;
        if (is_other_vendors(match) && is_spare(scratch, &support, *candidate))
            outcome_absorb(arena, outcome, judge_other_vendors(judge, match, true));
        else
            candidates->items[kept++] = *candidate;
    }
    candidates->count = kept;
}

// A package whose every file has been set aside gets no line.
static void drop_emptied_packages(Arena *arena, const Candidates *before, Candidates *candidates)
{
    SCRATCH(scratch, arena);
    Map had_files = {0}, has_files = {0};
    EACH (candidate, before)
        if (!(*candidate)->entry->is_whole_package)
            map_add(scratch, &had_files, str_address(scratch, (*candidate)->entry->package));
    EACH (candidate, candidates)
        if (!(*candidate)->entry->is_whole_package)
            map_add(scratch, &has_files, str_address(scratch, (*candidate)->entry->package));
    size_t kept = 0;
    EACH (candidate, candidates) {
        const char *key = str_address(scratch, (*candidate)->entry->package);
        if (map_get(&has_files, key) || !map_get(&had_files, key))
            candidates->items[kept++] = *candidate;
    }
    candidates->count = kept;
}

Candidates judge_candidates(const RuleContext *context, const Waivers *waivers,
                            const Inventory *inventory, Outcome *outcome)
{
    EntryJudge judge = {context, waivers, inventory, {0}};
    for (int inherited = 0; inherited <= 1; inherited++)
        EACH (entry, &inventory->entry_points)
            if (entry->is_inherited == inherited && !map_get(&judge.results, entry->binary->path))
                map_put(context->arena, &judge.results, entry->binary->path,
                        judge_file(&judge, entry->binary, entry, (Role){.is_dlopened = true}));
    Candidates candidates = choose_variants(&judge);
    Candidates before = candidates;
    before.items = arena_copy(context->arena, before.items, before.count * sizeof *before.items);
    set_aside_spares(&judge, &candidates, outcome);
    drop_emptied_packages(context->arena, &before, &candidates);
    return candidates;
}
