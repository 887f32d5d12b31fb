// Resolves one candidate stack, judges it on the machines, and says which packages to lower if it
// fails.
#include <string.h>

#include "base/python_packaging.h"
#include "base/text.h"
#include "locks/fetch.h"
#include "locks/requirements.h"
#include "locks/selection.h"
#include "pick/search.h"
#include "rules/judge.h"
#include "scan/kernels.h"

// A line of Requires-Dist that holds in the stack.
typedef struct {
    const LockedPackage *user, *used;
    const char *specifiers;
} Edge;

// The state of one attempt.
typedef struct {
    Search *search;
    Arena *arena;
    Selection selection;
    VEC(Edge) edges;
} TriedStack;

const Pick *pick_named(const Picks *picks, const char *name)
{
    EACH (pick, picks)
        if (str_equal(pick->name, name))
            return pick;
    return NULL;
}

static bool is_requested(const Search *search, const char *name)
{
    EACH (package, &search->lock.packages)
        if (str_equal(package->name, name))
            return true;
    return false;
}

static bool is_framework(const Search *search, const char *name)
{
    const ProfileFile *profile = profile_of_package(search->known->profiles, name);
    return profile && profile->general.module;
}

static const Lock *bounded_lock(Arena *arena, const Lock *asked, const Strings *bounds)
{
    Lock *lock = arena_copy(arena, asked, sizeof *asked);
    lock->bounds.capacity = lock->bounds.count; // force copies: the search shares these lists
    lock->constraints.capacity = lock->constraints.count;
    EACH (line, bounds) {
        LockedPackage bound;
        parse_requirement(arena, ".", *line, &bound);
        PUSH(arena, &lock->bounds, bound);
        PUSH(arena, &lock->constraints, *line);
    }
    return lock;
}

// Fills in the edges. False if a package requires another release of a package than the stack has.
static bool find_edges(TriedStack *stack)
{
    const Selection *selection = &stack->selection;
    bool agrees = true;
    stack->edges.count = 0;
    EACH (user, &selection->info.packages) {
        MarkerEnvironment here = {selection->platform.python, cpu_name(selection->platform.cpu),
                                  .extras = user->extras};
        EACH (line, &user->requires) {
            PythonRequirement requirement;
            const LockedPackage *used =
                selected_package(selection, package_key(stack->arena, *line));
            if (!used || !python_requirement_parse(stack->arena, *line, &requirement))
                continue;
            bool holds = python_marker_holds(stack->arena, requirement.marker, &here) != ANSWER_NO,
                 is_met =
                     python_version_satisfies(used->version, requirement.specifiers) != ANSWER_NO;
            // A package has no version if its own range excludes the release that another package
            // pins.
            const char *pin =
                used->version ? NULL : locked_from_requirement(stack->arena, &requirement).version;
            is_met &= python_version_satisfies(pin, used->specifiers) != ANSWER_NO;
            // uv's resolution does not say which extras it took, so count every requirement that is
            // met.
            if (holds || (is_met && selection->lock->is_whole))
                PUSH(stack->arena, &stack->edges, {user, used, requirement.specifiers});
            agrees &= is_met || !holds;
        }
    }
    return agrees || selection->lock->is_whole || selection->lock->overrides.count;
}

// Whether the requirement fixes one release. JAX writes "<=0.12.1,>=0.12.1" and cuda-toolkit writes
// "==12.9.79.*", while CuPy's "==12.*" leaves a choice.
static bool pins_release(const Edge *edge)
{
    return strstr(edge->specifiers, "<=") ||
           (strstr(edge->specifiers, "==") &&
            safe_fnmatch("?(*,)==+([0-9]).[*]*", edge->specifiers, FNM_EXTMATCH) != 0);
}

// The package that pins `used`, as torch pins cuDNN. If none does, and unless `must_pin`, any
// package that requires it. NULL if there is none.
static const LockedPackage *user_of(const TriedStack *stack, const LockedPackage *used,
                                    bool must_pin)
{
    const LockedPackage *any = NULL;
    EACH (edge, &stack->edges) {
        if (edge->used != used || edge->user == used)
            continue;
        if (pins_release(edge))
            return edge->user;
        any = any ? any : edge->user;
    }
    return must_pin ? NULL : any;
}

static void list_suspects(const TriedStack *stack, Attempt *attempt)
{
    enum { MAX_DEPTH = 16 };
    Search *search = stack->search;
    const Selection *selection = &stack->selection;
    Strings names = {0};
    const char *blamed = attempt->objection.blamed;
    const LockedPackage *package = blamed ? selected_package(selection, blamed) : NULL;
    for (size_t depth = 0; package && depth < MAX_DEPTH; depth++) {
        bool is_top = is_requested(search, package->name);
        if (is_top || !user_of(stack, package, true))
            strings_add_new(stack->arena, &names, package->name);
        package = is_top ? NULL : user_of(stack, package, false);
    }
    attempt->chain_length = names.count;
    // The other requested packages and frameworks are suspects too. If bitsandbytes lacks a build
    // for torch's CUDA, it is torch that must change.
    EACH (other, &selection->info.packages)
        if (other->version && other->source != FACTS_NOT_NEEDED && !other->why_unknown &&
            (is_requested(search, other->name) ||
             (is_framework(search, other->name) && !user_of(stack, other, true))))
            strings_add_new(stack->arena, &names, other->name);
    for (size_t i = 0; blamed && i < names.count; i++)
        PUSH(search->arena, &attempt->suspects, str_copy(search->arena, names.items[i]));
}

static bool holds_device_code(const SavedPackage *facts)
{
    for (size_t i = 0; facts && i < facts->files.count; i++)
        if (facts->files.items[i].binary && facts->files.items[i].binary->sets.count)
            return true;
    return false;
}

// Whether the package needs a pin because it brings device code and nothing else pins it. JAX would
// accept a future cuDNN or cuda-toolkit that drops the GPU.
static bool decides_device_code(const TriedStack *stack, const LockedPackage *package)
{
    bool has_code = holds_device_code(package->facts);
    EACH (edge, &stack->edges)
        has_code |=
            edge->user == package && pins_release(edge) && holds_device_code(edge->used->facts);
    return has_code && !user_of(stack, package, true);
}

static void add_pick(const TriedStack *stack, const LockedPackage *package, Picks *picks)
{
    Arena *arena = stack->search->arena;
    if (!package || !package->version || pick_named(picks, package->name))
        return;
    Pick pick = {str_copy(arena, package->name), str_copy(arena, package->version),
                 is_requested(stack->search, package->name),
                 .is_unread = package->source == FACTS_UNKNOWN};
    pick.needs_pin = is_framework(stack->search, pick.name) || strchr(pick.version, '+') ||
                     decides_device_code(stack, package);
    EACH (asked, &stack->search->lock.packages)
        for (size_t i = 0; str_equal(asked->name, pick.name) && i < asked->extras.count; i++)
            strings_add_new(arena, &pick.extras, asked->extras.items[i]);
    PUSH(arena, picks, pick);
}

// Whether a pick may leave this package unread. It may if no download would help, if the user chose
// the build by its label, or if a project lists it and none of its releases is known.
static bool may_stay_unread(const TriedStack *stack, const LockedPackage *package)
{
    const Search *search = stack->search;
    if (package->why_unknown || package->is_conda)
        return true;
    if (search->may_download)
        return false;
    if (package->declared && package->version && strchr(package->version, '+'))
        return true;
    return is_requested(search, package->name) && !strings_contain(&search->typed, package->name) &&
           !known_releases(stack->arena, search->known, NULL, &search->platform, package).count;
}

static Picks picks_in(const TriedStack *stack, Strings *notes)
{
    enum { MAX_NAMED = 6 };
    const Search *search = stack->search;
    const Selection *selection = &stack->selection;
    Picks picks = {0};
    Strings left_out = {0};
    EACH (asked, &search->lock.packages) {
        const LockedPackage *package = selected_package(selection, asked->name);
        if (!package || package->is_project)
            continue;
        bool is_typed = strings_contain(&search->typed, package->name);
        if (package->source == FACTS_UNKNOWN && !package->declared && !is_typed &&
            may_stay_unread(stack, package))
            strings_add_new(stack->arena, &left_out, package->name);
        else if (package->source != FACTS_NOT_NEEDED || package->declared ||
                 (is_typed && search->may_download))
            add_pick(stack, package, &picks);
    }
    EACH (package, &selection->info.packages) {
        if (package->why_unknown && !pick_named(&picks, package->name))
            strings_add_new(stack->arena, &left_out, package->name);
        if (package->source != FACTS_NOT_NEEDED && !strings_contain(&left_out, package->name))
            add_pick(stack, package, &picks);
    }
    if (left_out.count)
        PUSH(search->arena, notes,
             str_format(search->arena, "not read, and so left out: %s",
                        str_join_some(stack->arena, &left_out, MAX_NAMED)));
    return picks;
}

static Objection objection_of(Arena *arena, const Judgement *judgement, const Finding *finding)
{
    const Package *blamed = finding->package ? finding->package : finding->found_for;
    const char *name = judgement->machine->name;
    const char *place = str_format(arena, "on %s%s%s", name ? name : "", name ? ": " : "",
                                   gpu_label(arena, &judgement->gpu));
    const char *key = blamed ? package_key(arena, blamed->name) : NULL;
    return (Objection){finding->effect, str_format(arena, "%s, %s", place, finding->message), key,
                       str_format(arena, "%s %d %s", place, finding->rule, key ? key : "")};
}

// Ranks findings by effect. Among equals, a fault in a framework or a requested package comes
// first, since no release of a library can mend it.
static unsigned weight_of(const TriedStack *stack, const Finding *finding)
{
    const char *name = finding->package ? package_key(stack->arena, finding->package->name) : "";
    return 4 * finding->effect + 2 * is_framework(stack->search, name) +
           is_requested(stack->search, name);
}

static bool is_about_gpu_or_driver(Rule rule)
{
    return rule == RULE_NO_KERNEL_IMAGE || rule == RULE_KERNELS_MISSING ||
           rule == RULE_LIBRARY_DROPPED_GPU || rule == RULE_DRIVER_TOO_OLD ||
           rule == RULE_PTX_TOO_NEW || rule == RULE_COMPRESSION_TOO_NEW ||
           rule == RULE_DRIVER_SYMBOL_MISSING || rule == RULE_DRIVER_LACKS_GPU;
}

// Whether a finding rules the stack out. Until every wheel is read, it is not known whether a
// library such as Triton counts. Until then, only a sure fault that comes from the GPU or driver
// counts, or one in a requested package's own files.
static bool is_objection(const TriedStack *stack, const Finding *finding, Depth depth)
{
    if (depth == DEPTH_WHOLE)
        return finding->effect != VERDICT_RUNS && finding->rule != RULE_WHEEL_UNKNOWN;
    // These doubts come from a version or a declared list, so reading the wheel would not end them.
    if (finding->effect == VERDICT_UNKNOWN)
        return finding->rule == RULE_LIBRARY_DROPPED_GPU ||
               (depth == DEPTH_DECLARED && finding->rule == RULE_NO_KERNEL_IMAGE);
    bool is_own = depth == DEPTH_SUSPECTS && finding->path && finding->package &&
                  is_requested(stack->search, package_key(stack->arena, finding->package->name));
    return finding->effect >= VERDICT_PARTIAL && (is_own || is_about_gpu_or_driver(finding->rule));
}

static const Error *judge_tried_stack(const TriedStack *stack, Depth depth, Objection *objection)
{
    const Search *search = stack->search;
    SCRATCH(scratch, stack->arena);
    Inventory inventory = {.input = "the stack"};
    TRY(error_copy(search->arena,
                   predict_selection(scratch, &search->scan, stack->selection, &inventory)));
    KernelLookup lookup = kernel_lookup_from_files(scratch);
    Judgements judgements = {0};
    EACH (machine, search->machines)
        judge_on_machine(scratch, &(Policy){&lookup, .brief = true}, &inventory, machine,
                         &judgements);
    *objection = (Objection){VERDICT_RUNS};
    unsigned heaviest = 0;
    EACH (judgement, &judgements) {
        EACH (finding, &judgement->findings) {
            if (!is_objection(stack, finding, depth) || weight_of(stack, finding) <= heaviest)
                continue;
            heaviest = weight_of(stack, finding);
            if (finding->effect == VERDICT_JIT && !search->fails_on_jit)
                objection->verdict = VERDICT_JIT;
            else
                *objection = objection_of(search->arena, judgement, finding);
        }
    }
    return NULL;
}

// Lets the versions of CUDA's runtime and of cuDNN rule a stack out before any wheel is downloaded.
// With two runtimes neither is used, since the stack may need only one.
static void declare_vendor_libraries(const TriedStack *stack)
{
    LockedPackage *runtime = NULL;
    size_t runtimes = 0;
    EACH (package, &stack->selection.info.packages) {
        if (package->version && safe_fnmatch("nvidia-cudnn-cu1[0-9]", package->name, 0) == 0)
            package->declared =
                arena_copy(stack->arena, &(DeclaredBuild){VENDOR_NVIDIA, .library = "cudnn"},
                           sizeof(DeclaredBuild));
        if (package->version && str_starts(package->name, "nvidia-cuda-runtime")) {
            runtime = package;
            runtimes++;
        }
    }
    if (runtimes == 1)
        runtime->declared =
            arena_copy(stack->arena,
                       &(DeclaredBuild){VENDOR_NVIDIA,
                                        version_cut(python_version_release(runtime->version), 2)},
                       sizeof(DeclaredBuild));
}

// The requested packages come first, as the likeliest to decide the answer, and then the largest.
static LockedPackage *next_to_fetch(const TriedStack *stack, Depth depth, const char *suspect)
{
    LockedPackage *next = NULL;
    uint64_t highest = 0;
    EACH (package, &stack->selection.info.packages) {
        bool is_first =
            str_equal(package->name, suspect) || is_requested(stack->search, package->name);
        uint64_t rank =
            is_first ? UINT64_MAX : 1 + (package->wheel ? package->wheel->size >> 1 : 0);
        if (can_be_fetched(package) && (is_first || depth == DEPTH_WHOLE) && rank > highest) {
            next = package;
            highest = rank;
        }
    }
    return next;
}

// Downloads wheels one at a time, and stops as soon as the stack is known to fail.
static const Error *read_until_decided(TriedStack *stack, Depth depth, const char *suspect,
                                       Objection *objection)
{
    enum { JUDGED_EVERY_BYTES = 100 << 20 };
    Search *search = stack->search;
    KnownFacts *known = search->known;
    size_t total = weight_to_fetch(&stack->selection);
    uint64_t next_judging = 0;
    bool was_requested = false;
    for (LockedPackage *package; (package = next_to_fetch(stack, depth, suspect));) {
        if (search->downloaded >= next_judging || was_requested) {
            TRY(judge_tried_stack(stack, DEPTH_SUSPECTS, objection));
            if (objection->reason)
                return NULL;
            next_judging = search->downloaded + JUDGED_EVERY_BYTES;
        }
        show_progress(known->host, total - weight_to_fetch(&stack->selection), total);
        uint64_t size = package->wheel ? MIN(package->wheel->size, UINT64_MAX >> 16) : 0;
        search->is_out_of_budget = search->downloaded + size > (uint64_t)PICK_MAX_DOWNLOAD_GIB
                                                                   << 30;
        if (search->is_out_of_budget)
            return NULL;
        TRY(error_copy(search->arena,
                       fetch_facts(stack->arena, known, &stack->selection, package)));
        search->downloaded += size;
        was_requested = is_requested(search, package->name);
    }
    return judge_tried_stack(stack, depth, objection);
}

static void object_to_unread(const TriedStack *stack, Objection *objection)
{
    Arena *arena = stack->search->arena;
    EACH (package, &stack->selection.info.packages) {
        if (objection->verdict > VERDICT_UNKNOWN || package->source != FACTS_UNKNOWN ||
            may_stay_unread(stack, package))
            continue;
        const char *name = str_copy(arena, package->name);
        *objection =
            (Objection){VERDICT_UNKNOWN,
                        str_format(arena, "%s has not been read%s", locked_label(arena, package),
                                   stack->search->may_download ? "" : "; --download would read it"),
                        name, name};
        return;
    }
}

// Sets `lock` to NULL, with no error, if no releases meet the bounds.
static const Error *resolve_bounds(Search *search, const Strings *bounds, const Lock **lock)
{
    Arena *arena = search->arena;
    *lock = bounded_lock(arena, &search->lock, bounds);
    if (!search->may_download)
        return NULL;
    const char *key = str_join(arena, bounds, " ");
    Lock *resolved = map_get(&search->resolutions, key);
    search->is_out_of_budget |= !resolved && search->resolutions.count >= PICK_MAX_RESOLUTIONS;
    if (!resolved && !search->is_out_of_budget) {
        bool has_no_solution;
        resolved = NEW(arena, Lock);
        const Error *error = resolve_lock(arena, search->known, *lock, &search->platform, resolved,
                                          &has_no_solution);
        TRY(has_no_solution && bounds->count ? NULL : error);
        resolved->kind = error ? LOCK_NONE : resolved->kind;
        map_put(arena, &search->resolutions, key, resolved);
    }
    *lock = resolved && resolved->kind ? resolved : NULL;
    return NULL;
}

static const Error *try_at_depth(TriedStack *stack, const Lock *lock, bool is_bounded, Depth depth,
                                 const char *suspect, Attempt *attempt)
{
    Search *search = stack->search;
    KnownFacts known = *search->known;
    known.skips_facts = depth == DEPTH_DECLARED;
    const Error *error =
        select_packages(stack->arena, &known, lock, search->platform, &stack->selection);
    *attempt = (Attempt){.has_solution = !error && find_edges(stack)};
    if (!attempt->has_solution)
        return is_bounded ? NULL : error_copy(search->arena, error);
    if (depth == DEPTH_DECLARED) {
        if (lock->is_whole)
            declare_vendor_libraries(stack);
        TRY(judge_tried_stack(stack, depth, &attempt->objection));
    } else if (search->may_download) {
        search->undecided = picks_in(stack, &(Strings){0});
        TRY(error_copy(search->arena,
                       note_indexes(stack->arena, search->known, &stack->selection)));
        error = read_until_decided(stack, depth, suspect, &attempt->objection);
        show_progress(known.host, 1 << 10, 1 << 10);
        TRY(error);
        search->undecided = (Picks){0};
        find_edges(stack);
    } else {
        TRY(judge_tried_stack(stack, depth, &attempt->objection));
    }
    if (depth == DEPTH_WHOLE)
        object_to_unread(stack, &attempt->objection);
    attempt->picks = picks_in(stack, &attempt->notes);
    EACH (package, &stack->selection.info.packages)
        if (package->source == FACTS_STAND_IN && !strchr(package->version, '+'))
            strings_add_new(search->arena, &attempt->notes,
                            "the builds for another Python stood in for this one's");
    list_suspects(stack, attempt);
    return NULL;
}

const Error *attempt_stack(Search *search, const Strings *bounds, Depth depth, const char *suspect,
                           Attempt *attempt)
{
    SCRATCH(scratch, search->arena);
    TriedStack stack = {search, scratch};
    const Lock *lock;
    *attempt = (Attempt){0};
    TRY(resolve_bounds(search, bounds, &lock));
    if (!lock)
        return NULL;
    TRY(try_at_depth(&stack, lock, bounds->count, DEPTH_DECLARED, NULL, attempt));
    if (depth == DEPTH_DECLARED || !attempt->has_solution || attempt->objection.reason)
        return NULL;
    return try_at_depth(&stack, lock, bounds->count, depth, suspect, attempt);
}

const Error *screen_release(const Search *search, const char *name, const char *version,
                            Attempt *attempt)
{
    LockedPackage package = {name, version, .is_direct = true};
    Search alone = *search;
    alone.may_download = false;
    alone.lock = (Lock){LOCK_REQUIREMENTS, name, ".", .packages = {&package, 1}, .is_whole = true};
    return attempt_stack(&alone, &(Strings){0}, DEPTH_DECLARED, NULL, attempt);
}
