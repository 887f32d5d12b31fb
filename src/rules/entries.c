#include "rules/entries.h"

#include "base/map.h"
#include "rules/coverage.h"
#include "rules/device_code.h"
#include "rules/driver.h"
#include "rules/loading.h"
#include "rules/packages.h"

// What the rules say of one file, which many entry points may load.
typedef struct {
    Outcome outcome;
    Verdict verdict;
    bool is_counted;
} FileResult;

typedef struct {
    const EntryPoint *entry;
    VEC(FileResult *) files;
    Verdict verdict;
    Floor min_driver;
} Candidate;

typedef struct {
    const Trial *trial;
    const Waivers *waivers;
    const Inventory *inventory;
    Map results; // a dependency's path -> FileResult
} Bench;

// A module with only `a` or `f` targets, beside others, is picked for those GPUs at run time.
static bool is_picked_by_gpu(const Inventory *inventory, const EntryPoint *entry)
{
    if (entry->is_optional)
        return true;
    bool has_packages = inventory->is_environment || (inventory->shipment.kind && entry->package);
    if (!has_packages || entry->variant.group || !entry->binary->code_sets.count)
        return false;
    EACH (set, &entry->binary->code_sets)
        if (!is_for_chosen_gpus(set))
            return false;
    EACH (other, &inventory->entry_points)
        EACH (set, &other->binary->code_sets)
            if (other->package == entry->package && !is_for_chosen_gpus(set))
                return true;
    return false;
}

static void make_notes(Outcome *outcome)
{
    *outcome = (Outcome){.findings = outcome->findings};
    EACH (finding, &outcome->findings) {
        finding->effect = VERDICT_RUNS;
        finding->severity = SEVERITY_NOTE;
        finding->no_known_driver_helps = false;
        finding->fix = "nothing; its package uses this module only where it can";
    }
}

typedef struct {
    bool is_system;   // a machine that states its platform brings its own
    bool is_dlopened; // it, or a library that needs it
} Role;

// `entry` is set if the file is where that entry starts.
static FileResult *judge_file(const Bench *bench, const Binary *binary, const EntryPoint *entry,
                              Role role)
{
    const Trial *trial = bench->trial;
    FileResult *result = NEW(trial->arena, FileResult);
    Outcome *outcome = &result->outcome;
    if (trial->arch) { // without a known GPU, only whether it loads can be judged
        judge_driver_imports(trial, binary, outcome);
        bool starts = judge_runtime(trial, binary, outcome);
        if (kernels_decide(binary, entry != NULL))
            judge_device_code(trial, binary, starts, outcome);
    }
    if (entry && is_picked_by_gpu(bench->inventory, entry))
        make_notes(outcome);
    if (!role.is_system)
        judge_platform(trial, binary, outcome);
    if (role.is_dlopened)
        judge_executable_stack(trial, bench->inventory, binary, outcome);
    judge_overlap(trial, binary, entry, outcome);
    result->verdict = settle(bench->waivers, &outcome->findings);
    return result;
}

static FileResult *judge_dependency(Bench *bench, const LoadedFile *file)
{
    FileResult *result = map_get(&bench->results, file->binary->path);
    if (!result) {
        bool is_system =
            !file->binary->package && (file->via == VIA_CACHE || file->via == VIA_SYSTEM_FOLDER ||
                                       file->binary->kind == BINARY_PROGRAM);
        const LoadedFile *root = file;
        while (root && !root->opened_at_run_time)
            root = root->requester;
        result = judge_file(bench, file->binary, NULL, (Role){is_system, root != NULL});
        map_put(bench->trial->arena, &bench->results, file->binary->path, result);
    }
    return result;
}

static Candidate judge_entry(Bench *bench, const EntryPoint *entry)
{
    Arena *arena = bench->trial->arena;
    Candidate candidate = {.entry = entry};
    PUSH(arena, &candidate.files, map_get(&bench->results, entry->binary->path));
    EACH (file, &entry->loaded)
        if ((*file)->binary && (*file)->binary != entry->binary)
            PUSH(arena, &candidate.files, judge_dependency(bench, *file));
    Outcome loading = {0};
    judge_load_faults(bench->trial, bench->inventory, &entry->faults, &loading);
    candidate.verdict = settle(bench->waivers, &loading.findings);
    EACH (file, &candidate.files) {
        candidate.verdict = MAX(candidate.verdict, (*file)->verdict);
        floor_raise(&candidate.min_driver, (*file)->outcome.min_driver);
    }
    return candidate;
}

// All the entries that have one label.
typedef struct {
    Verdict verdict;
    size_t faults;
    Floor min_driver;
} Build;

static bool is_better(const Build *a, const Build *b)
{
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

typedef VEC(Candidate *) Candidates;

// Of alternatives, only the one that does best counts.
static Candidates choose_variants(Bench *bench)
{
    Arena *arena = bench->trial->arena;
    Candidates all = {0}, counted = {0};
    Map builds = {0}, best_of_group = {0};
    EACH (entry, &bench->inventory->entry_points) {
        Candidate candidate = judge_entry(bench, entry);
        PUSH(arena, &all, arena_copy(arena, &candidate, sizeof candidate));
        if (!entry->variant.group)
            continue;
        Build *build = build_of(arena, &builds, entry->variant);
        build->verdict = MAX(build->verdict, candidate.verdict);
        build->faults += entry->faults.count;
        floor_raise(&build->min_driver, candidate.min_driver);
    }
    EACH (entry, &bench->inventory->entry_points) {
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

// The libraries that a package brings lack a GPU for the same reason that it does.
static void count_files(Arena *arena, const Candidate *candidate, Outcome *outcome)
{
    const Package *package = candidate->entry->package;
    EACH (file, &candidate->files) {
        if ((*file)->is_counted)
            continue;
        (*file)->is_counted = true;
        EACH (finding, &(*file)->outcome.findings)
            if (package && finding->cause &&
                (finding->rule == RULE_NO_KERNEL_IMAGE || finding->rule == RULE_NEEDS_JIT))
                finding->cause = str_format(arena, "%s %s", finding->cause, package->name);
        outcome_absorb(arena, outcome, &(*file)->outcome);
    }
}

static void count_package(Arena *arena, const Candidate *candidate, PackageVerdicts *packages)
{
    const Package *package = candidate->entry->package;
    EACH (item, packages) {
        if (item->package == package) {
            item->verdict = MAX(item->verdict, candidate->verdict);
            return;
        }
    }
    if (package)
        PUSH(arena, packages, {package, candidate->verdict});
}

void judge_entry_points(const Trial *trial, const Waivers *waivers, const Inventory *inventory,
                        Outcome *outcome, PackageVerdicts *packages)
{
    Arena *arena = trial->arena;
    Bench bench = {trial, waivers, inventory, {0}};
    EACH (entry, &inventory->entry_points)
        map_put(arena, &bench.results, entry->binary->path,
                judge_file(&bench, entry->binary, entry, (Role){.is_dlopened = true}));
    Candidates counted = choose_variants(&bench);
    LoadFaults faults = {0};
    Map seen = {0};
    EACH (candidate, &counted) {
        EACH (fault, &(*candidate)->entry->faults)
            if (map_add(arena, &seen, str_format(arena, "%p", (void *)*fault)))
                PUSH(arena, &faults, *fault);
    }
    judge_load_faults(trial, inventory, &faults, outcome);
    EACH (candidate, &counted) {
        count_files(arena, *candidate, outcome);
        count_package(arena, *candidate, packages);
    }
}
