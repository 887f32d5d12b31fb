// The offline resolver. It chooses a release for each range from the known releases, newest first,
// and adds what they require. Like pip, it backtracks when a choice leaves another package with no
// release.
#include <string.h>

#include "base/python_packaging.h"
#include "locks/read_lock.h"
#include "locks/requirements.h"
#include "locks/selection.h"
#include "tables/python_packages.h"

enum { MAX_TRIES = 20 * 1000, MAX_CHOICES = 500, MAX_EXTRAS = 256 };

// One package, for which a release is to be chosen.
typedef struct {
    LockedPackage package; // as the project has it
    size_t place;          // in the selection; SIZE_MAX if another package brings it
    bool is_fixed;         // by a pin, a file or a source
    bool is_undecidable;   // an unread package will pin it to an unknown release
    bool has_releases;
    KnownReleases releases;

    // Backtracking restores these fields by lowering their counts; see Resolver.trail.
    Strings wants, extras; // the specifiers and extras that other packages ask for
    size_t is_wanted, is_decided;
    size_t chosen_users; // how many of its bounds come from releases that the resolver chose

    const char *version; // NULL if no known release will do
    Strings requires;
} Slot;

typedef VEC(Slot *) Slots;

typedef struct {
    Arena *arena;
    const KnownFacts *known;
    const Selection *selection;
    Map slots, parsed;
    Slots order;         // in the order in which they were first wanted
    VEC(size_t *) trail; // each count that was raised, so that undo_to() can lower it
    // Set when no consistent set exists. Any release is then taken, and the rules report the clash.
    bool is_lenient;
    size_t tries;
    const Error *error;
} Resolver;

static void raise_count(Resolver *resolver, size_t *count)
{
    ++*count;
    PUSH(resolver->arena, &resolver->trail, count);
}

#define PUSH_UNDOABLY(resolver, vec, item)                                                         \
    do {                                                                                           \
        PUSH((resolver)->arena, vec, item);                                                        \
        PUSH((resolver)->arena, &(resolver)->trail, &(vec)->count);                                \
    } while (0)

static void undo_to(Resolver *resolver, size_t mark)
{
    while (resolver->trail.count > mark)
        --*resolver->trail.items[--resolver->trail.count];
}

static Slot *add_slot(Resolver *resolver, const LockedPackage *package, size_t place)
{
    Slot *slot = NEW(resolver->arena, Slot);
    *slot = (Slot){*package, place};
    slot->is_fixed = package->has_source || package->is_conda || package->is_project ||
                     (package->version && place != SIZE_MAX);
    APPEND(resolver->arena, &slot->extras, &package->extras);
    map_put(resolver->arena, &resolver->slots, package->name, slot);
    return slot;
}

static Slot *slot_named(Resolver *resolver, const char *name, const Slot *user)
{
    Slot *slot = map_get(&resolver->slots, name);
    if (slot)
        return slot;
    LockedPackage package = {name, .is_added = true, .is_conda = user->package.is_conda};
    MarkerEnvironment here = resolver->selection->markers;
    const Error *error = apply_bounds(resolver->arena, resolver->selection->lock, &here, &package);
    resolver->error = resolver->error ? resolver->error : error;
    return add_slot(resolver, &package, SIZE_MAX);
}

static const KnownReleases *releases_of(Resolver *resolver, Slot *slot)
{
    const Selection *selection = resolver->selection;
    if (!slot->has_releases && !is_known_without_gpu_code(slot->package.name))
        slot->releases = known_releases(resolver->arena, resolver->known, selection->lock,
                                        &selection->platform, &slot->package);
    slot->has_releases = true;
    return &slot->releases;
}

static const KnownRelease *newest_meeting(const KnownReleases *releases, const char *specifiers)
{
    EACH (release, releases)
        if (python_version_satisfies(release->version, specifiers) != ANSWER_NO)
            return release;
    return NULL;
}

// NULL if the line is malformed.
static const LockedPackage *parsed_line(Resolver *resolver, const char *line)
{
    LockedPackage *wanted = map_get(&resolver->parsed, line);
    PythonRequirement requirement;
    if (!wanted && python_requirement_parse(resolver->arena, line, &requirement)) {
        wanted = NEW(resolver->arena, LockedPackage);
        *wanted = locked_from_requirement(resolver->arena, &requirement);
        map_put(resolver->arena, &resolver->parsed, line, wanted);
    }
    return wanted;
}

static bool is_overridden(const Resolver *resolver, const char *name)
{
    EACH (override, &resolver->selection->lock->overrides)
        if (str_equal(override->name, name))
            return true;
    return false;
}

// Records that `user` requires a package. False if that contradicts a release that the resolver
// chose. Two of the user's own pins that disagree are left for the rules to report.
static bool add_wanted(Resolver *resolver, const Slot *user, const LockedPackage *wanted,
                       Slots *due)
{
    Slot *slot = slot_named(resolver, wanted->name, user);
    if (!slot->is_wanted) {
        raise_count(resolver, &slot->is_wanted);
        PUSH_UNDOABLY(resolver, &resolver->order, slot);
    }
    bool has_new_extra = false;
    EACH (extra, &wanted->extras) {
        if (slot->extras.count >= MAX_EXTRAS || strings_contain(&slot->extras, *extra))
            continue;
        PUSH_UNDOABLY(resolver, &slot->extras, *extra);
        has_new_extra = true;
    }
    if (has_new_extra && slot->is_decided)
        PUSH(resolver->arena, due, slot);
    if (!*wanted->specifiers || is_overridden(resolver, wanted->name))
        return true;
    PUSH_UNDOABLY(resolver, &slot->wants, wanted->specifiers);
    if (!user->is_fixed)
        raise_count(resolver, &slot->chosen_users);
    // Reject a known torchvision if the torch that it must match is not a known release.
    if (!user->is_fixed && str_equal(pinned_companion(user->package.name), wanted->name) &&
        !slot->package.version &&
        (slot->is_fixed || !newest_meeting(releases_of(resolver, slot), slot->package.specifiers)))
        return false;
    return !slot->is_decided || (user->is_fixed && slot->is_fixed) ||
           python_version_satisfies(slot->version, wanted->specifiers) != ANSWER_NO;
}

// Records all that a decided package requires. False if any of it contradicts an earlier choice.
static bool add_requirements_of(Resolver *resolver, Slot *start)
{
    Slots due = {&start, 1, 1};
    bool agrees = true;
    for (size_t i = 0; i < due.count; i++) {
        const Slot *user = due.items[i];
        Strings lines = user->requires.count || user->package.is_project
                            ? user->requires
                            : implied_requirements(resolver->arena, user->package.name);
        EACH (line, &lines) {
            const LockedPackage *wanted = parsed_line(resolver, *line);
            MarkerEnvironment here = resolver->selection->markers;
            here.extras = user->extras;
            if (wanted &&
                python_marker_holds(resolver->arena, wanted->marker, &here) != ANSWER_NO &&
                !is_overridden_away(resolver->arena, resolver->selection->lock, &here,
                                    wanted->name))
                agrees &= add_wanted(resolver, user, wanted, &due);
        }
    }
    return agrees;
}

static bool decide(Resolver *resolver, Slot *slot, const char *version, Strings requires)
{
    slot->version = version;
    slot->requires = requires;
    raise_count(resolver, &slot->is_decided);
    return add_requirements_of(resolver, slot);
}

static bool meets_all(const Slot *slot, const char *version)
{
    EACH (specifiers, &slot->wants)
        if (python_version_satisfies(version, *specifiers) == ANSWER_NO)
            return false;
    return python_version_satisfies(version, slot->package.specifiers) != ANSWER_NO;
}

static const char *first_pin(Arena *arena, const Slot *slot)
{
    const char *pin = slot->package.version;
    for (size_t i = 0; !pin && i < slot->wants.count; i++)
        pin = locked_from_requirement(arena,
                                      &(PythonRequirement){"", .specifiers = slot->wants.items[i]})
                  .version;
    return pin;
}

// Whether one bound alone excludes every known release. An unknown release may then meet all
// bounds.
static bool is_beyond_known(const Slot *slot)
{
    EACH (specifiers, &slot->wants)
        if (!newest_meeting(&slot->releases, *specifiers))
            return true;
    return !newest_meeting(&slot->releases, slot->package.specifiers);
}

// Decides a package for which no known release fits. False if an earlier choice should be undone
// instead.
static bool decide_otherwise(Resolver *resolver, Slot *slot, bool had_candidates)
{
    const char *pin = first_pin(resolver->arena, slot);
    const KnownRelease *own = newest_meeting(&slot->releases, slot->package.specifiers);
    bool is_blocked = had_candidates || (pin ? !meets_all(slot, pin) : !is_beyond_known(slot));
    // Backtrack too if a chosen release asks for an unknown one. The newest known jax[cuda12] must
    // be a jax whose plug-in is known.
    if ((is_blocked || (own && slot->chosen_users)) && !resolver->is_lenient)
        return false;
    if (pin && python_version_satisfies(pin, slot->package.specifiers) != ANSWER_NO)
        decide(resolver, slot, pin, (Strings){0});
    else if (is_blocked && !had_candidates && own)
        decide(resolver, slot, own->version, own->requires);
    else
        decide(resolver, slot, NULL, (Strings){0});
    return true;
}

static bool solve(Resolver *resolver, size_t next, size_t depth);

static bool try_releases(Resolver *resolver, Slot *slot, size_t next, size_t depth,
                         bool *had_candidates)
{
    EACH (release, &slot->releases) {
        if (!meets_all(slot, release->version))
            continue;
        *had_candidates = true;
        if (++resolver->tries > MAX_TRIES && !resolver->is_lenient)
            return false;
        size_t mark = resolver->trail.count;
        if (decide(resolver, slot, release->version, release->requires) &&
            solve(resolver, next, depth + 1))
            return true;
        undo_to(resolver, mark);
    }
    return false;
}

// Decides each package from `next` on. A lenient resolver always succeeds.
static bool solve(Resolver *resolver, size_t next, size_t depth)
{
    while (next < MIN(resolver->order.count, LOCK_MAX_PACKAGES + 1)) {
        Slot *slot = resolver->order.items[next++];
        if (slot->is_decided)
            continue;
        if (slot->is_fixed || slot->is_undecidable || depth > MAX_CHOICES ||
            !releases_of(resolver, slot)->count) {
            decide(resolver, slot,
                   slot->is_fixed ? slot->package.version : first_pin(resolver->arena, slot),
                   (Strings){0});
            continue;
        }
        bool had_candidates = false;
        if (try_releases(resolver, slot, next, depth, &had_candidates))
            return true;
        if (!decide_otherwise(resolver, slot, had_candidates))
            return false;
    }
    return true;
}

// Marks a package whose release an unread companion will pin: torchvision 0.14 takes exactly one
// torch, but which one is not known. True if any was marked.
static bool mark_undecidable(Resolver *resolver)
{
    bool has_marked = false;
    EACH (item, &resolver->order) {
        const Slot *user = *item;
        const char *name = pinned_companion(user->package.name);
        Slot *slot = name && !user->requires.count && !user->package.has_source
                         ? map_get(&resolver->slots, name)
                         : NULL;
        if (slot && !slot->is_fixed && !slot->is_undecidable && slot->version &&
            !first_pin(resolver->arena, slot))
            has_marked = slot->is_undecidable = true;
    }
    return has_marked;
}

static void resolve_all(Resolver *resolver)
{
    const LockedPackages *packages = &resolver->selection->info.packages;
    for (size_t i = 0; i < packages->count; i++) {
        Slot *slot = add_slot(resolver, &packages->items[i], i);
        slot->is_wanted = 1;
        slot->is_decided = slot->is_fixed;
        slot->version = slot->package.version;
        slot->requires = slot->package.requires;
        PUSH(resolver->arena, &resolver->order, slot);
    }
    for (size_t i = 0; i < packages->count; i++)
        if (resolver->order.items[i]->is_fixed)
            add_requirements_of(resolver, resolver->order.items[i]);
    size_t mark = resolver->trail.count;
    do {
        undo_to(resolver, mark);
        resolver->tries = 0;
        resolver->is_lenient = false;
        if (solve(resolver, 0, 0))
            continue;
        undo_to(resolver, mark);
        resolver->is_lenient = true;
        solve(resolver, 0, 0);
    } while (mark_undecidable(resolver));
}

// Copies a slot's decision into `packages`. True if the package is new or has gained a version, so
// that more facts may be found for it.
static bool take_decision(Arena *arena, const Slot *slot, LockedPackages *packages, size_t *place)
{
    *place = slot->place == SIZE_MAX ? packages->count : slot->place;
    if (slot->place == SIZE_MAX)
        PUSH(arena, packages, slot->package);
    LockedPackage *package = &packages->items[*place];
    package->extras = slot->extras;
    if (slot->is_fixed || (slot->place != SIZE_MAX && !slot->version))
        return slot->place == SIZE_MAX;
    // A range that a chosen release pinned.
    bool is_range = slot->place != SIZE_MAX && slot->chosen_users;
    package->is_assumed = slot->version && (is_range || !first_pin(arena, slot));
    package->version = slot->version;
    // Keep the dependents' bounds, so that --download fetches a release that suits them.
    if (!package->version && slot->wants.count && !(package->specifiers && *package->specifiers))
        package->specifiers = str_join(arena, &slot->wants, ",");
    return true;
}

// `has_news`: a package that was decided has requirements which the resolver did not know.
static const Error *take_decisions(const Resolver *resolver, Selection *selection, bool *has_news)
{
    Arena *arena = resolver->arena;
    LockedPackages *packages = &selection->info.packages;
    Places decided = {0}, with_unknown_needs = {0};
    EACH (slot, &resolver->order) {
        size_t place;
        if (!take_decision(arena, *slot, packages, &place) || packages->items[place].is_conda)
            continue;
        PUSH(arena, &decided, place);
        if (!(*slot)->requires.count)
            PUSH(arena, &with_unknown_needs, place);
    }
    TRY(find_facts_of_all(arena, resolver->known, selection->lock, &selection->platform, packages,
                          &decided));
    *has_news = false;
    EACH (place, &with_unknown_needs)
    *has_news |= packages->items[*place].requires.count > 0;
    return NULL;
}

const Error *add_dependencies(Arena *arena, const KnownFacts *known, Selection *selection)
{
    for (bool has_news = !selection->lock->is_whole; has_news;) {
        Resolver *resolver =
            arena_copy(arena, &(Resolver){arena, known, selection}, sizeof *resolver);
        resolve_all(resolver);
        TRY(resolver->error);
        if (resolver->order.count > LOCK_MAX_PACKAGES)
            return error_new(arena, ERROR_LIMIT, "leads to more than %d packages",
                             LOCK_MAX_PACKAGES);
        TRY(take_decisions(resolver, selection, &has_news));
    }
    return NULL;
}
