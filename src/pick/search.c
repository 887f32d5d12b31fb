// Starts from the stack that an installer would take, and lowers one package at a time: first the
// library at fault, with the requested releases held, and only then the packages that bring it.
#include "pick/search.h"

#include "base/python_packaging.h"
#include "locks/builds.h"
#include "locks/fetch.h"

// One point of the search. The bounds in `on_others` were found for particular releases of the
// requested packages, so they are dropped when those change.
typedef struct {
    Strings on_requested, on_others;
    Picks held; // the other packages that were lowered, and why
    Attempt attempt;
} State;

// The search among the older releases of one package.
typedef struct {
    Search *search;
    const State *from;
    const Pick *moved;
    bool is_in_chain;
    Strings versions; // newest first
    bool has_all_versions;
} Descent;

static Strings with_line(Arena *arena, Strings lines, const char *line)
{
    lines.capacity = lines.count; // force a copy: another state shares this list
    PUSH(arena, &lines, line);
    return lines;
}

static Strings bounds_of(Arena *arena, const State *state)
{
    Strings bounds = state->on_requested;
    EACH (line, &state->on_others)
        bounds = with_line(arena, bounds, *line);
    return bounds;
}

static Picks requested_of(Arena *arena, const Picks *picks)
{
    Picks requested = {0};
    EACH (pick, picks)
        if (pick->is_requested)
            PUSH(arena, &requested, *pick);
    return requested;
}

// Negative if the first has the newer releases.
static int compare_releases(const Picks *a, const Picks *b)
{
    EACH (pick, a) {
        const Pick *other = pick_named(b, pick->name);
        int order = other ? python_version_compare(other->version, pick->version) : 0;
        if (order)
            return order;
    }
    return 0;
}

void pass_over(Search *search, const Attempt *attempt)
{
    const Objection *objection = &attempt->objection;
    Picks releases = requested_of(search->arena, &attempt->picks);
    if (!objection->reason)
        return;
    SkippedRelease skipped = {releases, objection->verdict, objection->reason, objection->cause};
    EACH (earlier, &search->picking->passed_over)
        if (!compare_releases(&earlier->releases, &releases))
            return;
    PUSH(search->arena, &search->picking->passed_over, skipped);
}

static const Error *find_next_version(Descent *descent, const char *last, const char **next)
{
    Search *search = descent->search;
    KnownFacts *known = search->known;
    SCRATCH(scratch, search->arena);
    LockedPackage package = {descent->moved->name,
                             .specifiers =
                                 str_format(scratch, "<%s", public_version(scratch, last))};
    EACH (asked, &search->lock.packages)
        package.index = str_equal(asked->name, package.name) ? asked->index : package.index;
    *next = NULL;
    if (search->may_download) {
        Fetcher fetcher;
        TRY(error_copy(search->arena, open_fetcher(scratch, scratch, known, &search->lock,
                                                   &search->platform, &fetcher)));
        return error_copy(search->arena,
                          newest_with_wheel(search->arena, &fetcher, &package, next));
    }
    KnownReleases releases =
        known_releases(scratch, known, &search->lock, &search->platform, &package);
    EACH (release, &releases)
        if (!*next && python_version_satisfies(release->version, package.specifiers) == ANSWER_YES)
            *next = str_copy(search->arena, release->version);
    return NULL;
}

// NULL past the oldest.
static const Error *version_at(Descent *descent, size_t step, const char **version)
{
    Strings *versions = &descent->versions;
    while (versions->count <= step && !descent->has_all_versions) {
        const char *last =
            versions->count ? versions->items[versions->count - 1] : descent->moved->version;
        TRY(find_next_version(descent, last, version));
        descent->has_all_versions = !*version;
        if (*version)
            PUSH(descent->search->arena, versions, *version);
    }
    *version = step < versions->count ? versions->items[step] : NULL;
    return NULL;
}

static State state_with(const Descent *descent, const char *version)
{
    Arena *arena = descent->search->arena;
    const State *from = descent->from;
    const char *bound =
        str_format(arena, "%s<=%s", descent->moved->name, public_version(arena, version));
    if (descent->moved->is_requested)
        return (State){with_line(arena, from->on_requested, bound)};
    State state = {from->on_requested, with_line(arena, from->on_others, bound), from->held};
    for (size_t i = 0; i < from->attempt.picks.count && !from->on_others.count; i++) {
        const Pick *pick = &from->attempt.picks.items[i];
        if (pick->is_requested)
            PUSH(arena, &state.on_others, str_format(arena, "%s==%s", pick->name, pick->version));
    }
    state.held.capacity = state.held.count;
    PUSH(arena, &state.held, {descent->moved->name, .held_for = from->attempt.objection.reason});
    return state;
}

// Whether to stop lowering this package: the stack runs, or its fault now lies with another
// package.
static bool ends_descent(const Descent *descent, const Attempt *attempt)
{
    if (!attempt->objection.reason || !attempt->suspects.count)
        return true;
    const char *suspect = attempt->suspects.items[0];
    return !str_equal(suspect, descent->moved->name) &&
           (descent->is_in_chain || !str_equal(suspect, descent->from->attempt.suspects.items[0]));
}

// Tries the package's release number `step`. Also sets `ends` if there is no such release, or it
// does not resolve.
static const Error *try_step(Descent *descent, size_t step, Depth depth, State *state, bool *ends)
{
    Search *search = descent->search;
    const char *version;
    TRY(version_at(descent, step, &version));
    *state = version ? state_with(descent, version) : (State){0};
    Strings bounds = bounds_of(search->arena, state);
    if (version)
        TRY(attempt_stack(search, &bounds, depth, descent->from->attempt.objection.blamed,
                          &state->attempt));
    const Pick *moved = pick_named(&state->attempt.picks, descent->moved->name);
    state->attempt.has_solution &= moved && !search->is_out_of_budget;
    *ends = !state->attempt.has_solution || ends_descent(descent, &state->attempt);
    if (!*ends)
        pass_over(search, &state->attempt);
    return NULL;
}

// Finds the first step from `*step` on that ends the descent. Where a step may cost a download,
// this doubles the stride and then bisects. That assumes that the failing releases are contiguous,
// which holds for a dropped GPU and for a newer CUDA.
static const Error *find_end(Descent *descent, Depth depth, size_t *step, State *state)
{
    size_t low = *step, high = low, stride = 1;
    bool ends;
    for (;; stride *= descent->search->may_download ? 2 : 1) {
        TRY(try_step(descent, high, depth, state, &ends));
        if (ends)
            break;
        low = high + 1;
        high += stride;
    }
    while (low < high) {
        State nearer;
        size_t middle = low + (high - low) / 2;
        TRY(try_step(descent, middle, depth, &nearer, &ends));
        *state = ends ? nearer : *state;
        high = ends ? middle : high;
        low = ends ? low : middle + 1;
    }
    *step = high;
    return NULL;
}

// Passes over the releases that fail by their version alone, as cuDNN from 9.11 does on a V100.
static const Error *skip_declared_failures(Descent *descent, size_t *step)
{
    for (;; ++*step) {
        const char *version;
        Attempt alone = {0};
        TRY(version_at(descent, *step, &version));
        if (version)
            TRY(screen_release(descent->search, descent->moved->name, version, &alone));
        if (!alone.objection.reason)
            return NULL;
        if (descent->moved->is_requested)
            pass_over(descent->search, &alone);
    }
}

// The result has no solution if no release of the suspect helps.
static const Error *lower_suspect(Search *search, const State *from, size_t suspect, State *lowered)
{
    const Attempt *attempt = &from->attempt;
    Descent descent = {search, from, pick_named(&attempt->picks, attempt->suspects.items[suspect]),
                       suspect < attempt->chain_length};
    size_t step = 0;
    *lowered = (State){0};
    if (!descent.moved)
        return NULL;
    if (!search->may_download)
        return find_end(&descent, DEPTH_WHOLE, &step, lowered);
    TRY(skip_declared_failures(&descent, &step));
    for (Depth depth = DEPTH_DECLARED; depth <= DEPTH_SUSPECTS; depth++) {
        TRY(find_end(&descent, depth, &step, lowered));
        if (!lowered->attempt.has_solution || lowered->attempt.objection.reason)
            return NULL;
    }
    Strings bounds = bounds_of(search->arena, lowered);
    return attempt_stack(search, &bounds, DEPTH_WHOLE, NULL, &lowered->attempt);
}

static int newest_first(const void *a, const void *b)
{
    return compare_releases(&((const SkippedRelease *)a)->releases,
                            &((const SkippedRelease *)b)->releases);
}

static void take_picks(Search *search, const State *state)
{
    Picking *picking = search->picking;
    picking->picks = state->attempt.picks;
    picking->verdict = state->attempt.objection.verdict;
    APPEND(search->arena, &picking->notes, &state->attempt.notes);
    EACH (pick, &picking->picks) {
        const Pick *held = pick_named(&state->held, pick->name);
        pick->held_for = held ? held->held_for : NULL;
        pick->needs_pin |= held != NULL;
    }
    // The picked releases may be listed as passed over, from before a dependency was lowered.
    // Remove them.
    Picks requested = requested_of(search->arena, &picking->picks);
    size_t kept = 0;
    EACH (skipped, &picking->passed_over)
        if (compare_releases(&skipped->releases, &requested))
            picking->passed_over.items[kept++] = *skipped;
    picking->passed_over.count = kept;
}

static bool has_extras(const Picks *picks)
{
    EACH (pick, picks)
        if (pick->extras.count)
            return true;
    return false;
}

static const Error *descend(Search *search, State state)
{
    Strings bounds = state.on_requested;
    TRY(attempt_stack(search, &bounds, DEPTH_WHOLE, NULL, &state.attempt));
    while (state.attempt.has_solution && state.attempt.objection.reason) {
        pass_over(search, &state.attempt);
        // Older releases are CPU-only too, unless this release has dropped an extra, as JAX dropped
        // cuda12.
        if (state.attempt.objection.verdict == VERDICT_CPU_ONLY &&
            !has_extras(&state.attempt.picks))
            return NULL;
        State lowered = {0};
        for (size_t i = 0; i < state.attempt.suspects.count && !lowered.attempt.has_solution &&
                           !search->is_out_of_budget;
             i++)
            TRY(lower_suspect(search, &state, i, &lowered));
        state = lowered;
    }
    if (state.attempt.has_solution && !search->is_out_of_budget)
        take_picks(search, &state);
    return NULL;
}

const Error *search_stack(Search *search, const Strings *bounds)
{
    const Error *error = descend(search, (State){*bounds});
    SORT(&search->picking->passed_over, newest_first);
    return error;
}
