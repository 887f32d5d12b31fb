// Each entry point, judged on one GPU as if it were sure to load.
#include "base/map.h"
#include "rules/compilers.h"
#include "rules/driver.h"
#include "rules/rules.h"
#include "rules/vendor.h"
#include "tables/libraries.h"

typedef struct {
    const RuleContext *context;
    const Inventory *inventory;
    Map results; // a dependency's path -> Outcome
} EntryJudge;

typedef struct {
    bool is_system;   // a system library, which the target machine replaces with its own
    bool is_dlopened; // the file, or a library that needs it, is opened at run time
} FileRole;

// Whether the user asked about this file itself. Wheels bundle AMD's libraries, so one that is
// found in a folder is judged only as a dependency.
static bool is_asked_about(const EntryJudge *judge, const Binary *binary, const Request *request)
{
    return request && !(binary->vendors == VENDOR_AMD && judge->inventory->is_folder);
}

// Whether the package's profile says that it calls this file on this GPU. A package picks a file by
// the GPU's arch, without testing that the driver can load it.
static bool is_called_on(const FileRule *rule, Arch gpu)
{
    return rule && rule->from_arch && arch_vendor(gpu) == VENDOR_NVIDIA &&
           arch_is_within(gpu, rule->from_arch, rule->below_arch);
}

// `request` is NULL for a library that is only loaded by another file.
static Outcome *judge_file(const EntryJudge *judge, const Binary *binary, const Request *request,
                           FileRole role)
{
    const RuleContext *context = judge->context;
    Outcome *outcome = NEW(context->arena, Outcome);
    if (request && request->is_whole_package)
        return outcome;
    if (context->arch) { // without a known GPU, only whether it loads can be judged
        judge_driver_imports(context, binary, outcome);
        bool starts = judge_runtime(context, binary, outcome);
        if (kernels_decide(binary, request != NULL))
            judge_device_code(context, binary, starts, outcome);
    } else if (context->gpu.arch & ARCH_AMD &&
               kernels_decide(binary, is_asked_about(judge, binary, request))) {
        judge_device_code(context, binary, true, outcome);
    }
    if (request && request->is_optional) {
        outcome->min_driver = (Floor){0};
        EACH (finding, &outcome->findings)
            if (finding->severity != SEVERITY_ERROR ||
                !is_called_on(request->rule, context->gpu.arch))
                limit_to_note(finding);
    }
    if (!role.is_system)
        judge_platform(context, binary, outcome);
    if (role.is_dlopened)
        judge_executable_stack(context, judge->inventory, binary, outcome);
    judge_overlap(context, binary, request, outcome);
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
        result = judge_file(judge, file->binary, NULL, (FileRole){is_system, root != NULL});
        map_put(judge->context->arena, &judge->results, file->binary->path, result);
    }
    return result;
}

// A file for the other vendor's GPUs gets one finding that says so, and no other rule is applied.
static Outcome *judge_other_vendors(const EntryJudge *judge, VendorMatch match, bool is_spare)
{
    Outcome *outcome = NEW(judge->context->arena, Outcome);
    report_other_vendor(judge->context, match, is_spare, outcome);
    return outcome;
}

// The verdict of these findings for one package. Packages share findings, and a waiver may name
// only one of the packages.
static Verdict verdict_of(const EntryJudge *judge, const Outcome *outcome, const Package *package)
{
    Verdict verdict = VERDICT_RUNS;
    EACH (original, &outcome->findings) {
        Finding finding = *original;
        finding.found_for = package;
        verdict = MAX(verdict, apply_waivers(judge->context->waivers, &(Findings){&finding, 1, 1}));
    }
    return verdict;
}

static Candidate judge_entry(EntryJudge *judge, const EntryPoint *entry)
{
    Arena *arena = judge->context->arena;
    Candidate candidate = {entry, entry->request, .match = vendor_match_of(judge->context, entry),
                           .need = entry->request->need};
    // A package that uses no GPU is judged only on whether it loads, so its libraries are skipped.
    bool judges_libraries = entry->request->uses_gpu || !judge->inventory->is_environment;
    bool has_vendor = judges_libraries &&
                      !(entry->request->is_whole_package && !entry->request->binary->vendors &&
                        !package_profile(entry->request->package)->serves_both_vendors);
    candidate.match = has_vendor ? candidate.match : (VendorMatch){SIDE_NEITHER};
    if (is_other_vendors(candidate.match)) {
        PUSH(arena, &candidate.files, judge_other_vendors(judge, candidate.match, false));
        candidate.verdict = verdict_of(judge, candidate.files.items[0], entry->request->package);
        return candidate;
    }
    PUSH(arena, &candidate.files, map_get(&judge->results, entry->request->binary->path));
    EACH (file, &entry->loaded)
        if (judges_libraries && (*file)->binary && (*file)->binary != entry->request->binary)
            PUSH(arena, &candidate.files, judge_dependency(judge, *file));
    if (entry->tools.count) {
        Outcome *compiling = NEW(arena, Outcome);
        judge_tools(judge->context, judge->inventory, entry, compiling);
        PUSH(arena, &candidate.files, compiling);
    }
    Outcome loading = {0};
    judge_load_faults(judge->context, judge->inventory, &entry->faults, &loading);
    candidate.verdict = verdict_of(judge, &loading, entry->request->package);
    EACH (file, &candidate.files) {
        candidate.verdict =
            MAX(candidate.verdict, verdict_of(judge, *file, entry->request->package));
        floor_raise(&candidate.min_driver, (*file)->min_driver);
    }
    return candidate;
}

// One variant, summed up over the entry points that have its group and label.
typedef struct {
    Verdict verdict;
    size_t faults;
    Floor min_driver;
    bool is_other_vendors;
} VariantResult;

static bool is_better(const VariantResult *a, const VariantResult *b)
{
    if (a->is_other_vendors != b->is_other_vendors)
        return b->is_other_vendors;
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict;
    if (a->faults != b->faults) // if all builds fail, the one that loads shows the real cause
        return a->faults < b->faults;
    return version_compare(a->min_driver.version, b->min_driver.version) < 0;
}

static VariantResult *result_of_variant(Arena *arena, Map *builds, Variant variant)
{
    const char *key = str_format(arena, "%s\n%s", variant.group, variant.label);
    return map_get_or_add(arena, builds, key, sizeof(VariantResult));
}

// Keeps, of each group of variants, the build that does best on this GPU.
static Candidates choose_variants(EntryJudge *judge)
{
    Arena *arena = judge->context->arena;
    Candidates all = {0}, counted = {0};
    Map builds = {0}, best_of_group = {0};
    EACH (entry, &judge->inventory->entry_points) {
        Candidate candidate = judge_entry(judge, entry);
        PUSH(arena, &all, arena_copy(arena, &candidate, sizeof candidate));
        if (!entry->request->variant.group)
            continue;
        VariantResult *build = result_of_variant(arena, &builds, entry->request->variant);
        build->verdict = MAX(build->verdict, candidate.verdict);
        build->faults += entry->faults.count;
        build->is_other_vendors |= is_other_vendors(candidate.match);
        floor_raise(&build->min_driver, candidate.min_driver);
    }
    EACH (entry, &judge->inventory->entry_points) {
        if (!entry->request->variant.group)
            continue;
        const VariantResult *best = map_get(&best_of_group, entry->request->variant.group);
        const VariantResult *build = result_of_variant(arena, &builds, entry->request->variant);
        if (!best || is_better(build, best))
            map_put(arena, &best_of_group, entry->request->variant.group, build);
    }
    EACH (candidate, &all) {
        Variant variant = (*candidate)->request->variant;
        if (!variant.group ||
            map_get(&best_of_group, variant.group) == result_of_variant(arena, &builds, variant))
            PUSH(arena, &counted, *candidate);
    }
    return counted;
}

// Which packages have files for this GPU's vendor.
typedef struct {
    // Sets of addresses; `unbundled` has the packages with code of their own.
    Map packages, unbundled;
    bool has_any, has_vendor_library;
} VendorSupport;

static VendorSupport support_in(Arena *arena, const Candidates *candidates)
{
    VendorSupport support = {0};
    EACH (candidate, candidates)
        if (!(*candidate)->request->binary->library.name && !(*candidate)->request->is_inherited &&
            !(*candidate)->request->is_whole_package)
            map_add(arena, &support.unbundled, str_address(arena, (*candidate)->request->package));
    EACH (candidate, candidates) {
        const Request *request = (*candidate)->request;
        const char *key = str_address(arena, request->package);
        support.has_vendor_library |= request->binary->library.name != NULL;
        if ((*candidate)->match.side != SIDE_OWN || request->is_inherited ||
            (request->binary->library.name && map_get(&support.unbundled, key)))
            continue;
        support.has_any = true;
        map_add(arena, &support.packages, key);
    }
    return support;
}

// Whether the input can do without this file for the other vendor's GPUs. It can if the package
// also has a build for this vendor. If any package suits this GPU, it can also do without optional
// files, the other vendor's own packages, and files that only open its libraries by name.
static bool is_spare(Arena *arena, const VendorSupport *support, const Candidate *candidate)
{
    const Package *package = candidate->request->package;
    if (map_get(&support->packages, str_address(arena, package)) &&
        !candidate->request->is_inherited)
        return true;
    return support->has_any &&
           (candidate->match.side == SIDE_DOUBTED || candidate->request->is_optional ||
            package_profile(package)->role != ROLE_PLAIN);
}

// Drops the other vendor's spare files. Also drops separate kernel files, such as rocBLAS's, since
// their library picks among them.
static void set_aside_spares(const EntryJudge *judge, Candidates *candidates, Outcome *outcome)
{
    Arena *arena = judge->context->arena;
    SCRATCH(scratch, arena);
    VendorSupport support = support_in(scratch, candidates);
    size_t kept = 0;
    EACH (candidate, candidates) {
        const Request *request = (*candidate)->request;
        VendorMatch match = (*candidate)->match;
        if (support.has_vendor_library && is_library_kernel_file(request->binary->name))
            continue;
        if (is_other_vendors(match) && is_spare(scratch, &support, *candidate))
            outcome_absorb(arena, outcome, judge_other_vendors(judge, match, true));
        else
            candidates->items[kept++] = *candidate;
    }
    candidates->count = kept;
}

// Drops a package whose files were all set aside, so that the report does not list it.
static void drop_emptied_packages(Arena *arena, const Candidates *before, Candidates *candidates)
{
    SCRATCH(scratch, arena);
    Map has_files = {0}, emptied = {0};
    EACH (candidate, candidates)
        if (!(*candidate)->request->is_whole_package)
            map_add(scratch, &has_files, str_address(scratch, (*candidate)->request->package));
    EACH (candidate, before)
        if (!(*candidate)->request->is_whole_package &&
            !map_get(&has_files, str_address(scratch, (*candidate)->request->package)))
            map_add(scratch, &emptied, str_address(scratch, (*candidate)->request->package));
    KEEP_IF(candidate, candidates,
            !map_get(&emptied, str_address(scratch, (*candidate)->request->package)));
}

Candidates judge_candidates(const RuleContext *context, const Inventory *inventory,
                            Outcome *outcome)
{
    EntryJudge judge = {context, inventory, {0}};
    for (int inherited = 0; inherited <= 1; inherited++)
        EACH (entry, &inventory->entry_points)
            if (entry->request->is_inherited == inherited &&
                !map_get(&judge.results, entry->request->binary->path))
                map_put(context->arena, &judge.results, entry->request->binary->path,
                        judge_file(&judge, entry->request->binary, entry->request,
                                   (FileRole){.is_dlopened = true}));
    Candidates candidates = choose_variants(&judge);
    Candidates before = candidates;
    before.items = arena_copy(context->arena, before.items, before.count * sizeof *before.items);
    set_aside_spares(&judge, &candidates, outcome);
    drop_emptied_packages(context->arena, &before, &candidates);
    return candidates;
}
