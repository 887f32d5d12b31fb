#include "fix/candidates.h"

enum {
    COST_OF_RANK = 2,
    MAX_COST_OF_NAMED_FIX = 3, // a cap, since a fix that a finding names beats any guess
    COST_OF_UNKNOWN_RELEASE = 2,
    COST_OF_FRAMEWORK = 8,
    COST_OF_BROKEN_PIN = 40,
};
// An extension's matching release often comes some days after the framework's.
enum { DAYS_TO_CATCH_UP = 14 };
// A release that is much older than both packages of a clash is unlikely to suit either.
enum { MAX_DAYS_BEFORE_BOTH = 365 };

static void enqueue(Search *search, Candidate candidate, Stage stage, unsigned size)
{
    candidate.stage = stage;
    candidate.cost = candidate.parent->doubt + COST_OF_RANK * candidate.rank + size;
    PUSH(search->arena, &search->queue, candidate);
}

Candidate take_cheapest(Search *search)
{
    Candidate *all = search->queue.items, *cheapest = all;
    EACH (candidate, &search->queue)
        cheapest = candidate->cost < cheapest->cost ? candidate : cheapest;
    Candidate taken = *cheapest;
    memmove(cheapest, cheapest + 1,
            (size_t)(all + --search->queue.count - cheapest) * sizeof taken);
    return taken;
}

static unsigned least_size(const Lead *lead)
{
    return is_framework(lead->moved) ? COST_OF_FRAMEWORK : 0;
}

void enqueue_leads(Search *search, const State *state)
{
    EACH (lead, &state->leads)
        enqueue(search, (Candidate){.rank = lead->rank, state, lead}, STAGE_LEAD, least_size(lead));
}

static bool moves_framework(Arena *arena, const State *state, const Recipe *recipe)
{
    EACH (step, &recipe->steps) {
        const Package *present = installed_named(arena, &state->installed, step->name,
                                                 is_conda_installer(step->installer));
        if (step->action == STEP_INSTALL && is_framework(present) &&
            release_satisfies(arena, present->is_conda_record, present->version,
                              step_specifiers(step)) == ANSWER_NO)
            return true;
    }
    return false;
}

void enqueue_recipe(Search *search, Candidate candidate, const Recipe *added)
{
    // Another release of a framework brings other libraries, so start again from the first state.
    if (moves_framework(search->arena, candidate.parent, added))
        candidate.parent = search->first;
    candidate.wanted = recipe_merged(search->arena, &candidate.parent->wanted, added);
    enqueue(search, candidate, STAGE_RECIPE, least_size(candidate.lead));
}

static void enqueue_move(Search *search, Candidate candidate, const char *version)
{
    const Package *moved = candidate.lead->moved;
    PackageStep step = {STEP_INSTALL, moved->name, moved->name, moved->installer};
    step = step_to_release(search->arena, &step, version);
    candidate.version = version;

    enqueue_recipe(search, candidate, &(Recipe){{&step, 1, 1}});
}

// The release within a step's range that is nearest to the installed one. It is tried before the
// range itself: installing unsloth_zoo>=2025.2.7 would move 32 packages, and ==2025.2.7 moves one.
static const Error *nearest_release(Search *search, const Candidate *candidate,
                                    const PackageStep *step, Release *release)
{
    Arena *arena = search->arena;
    bool is_conda = is_conda_installer(step->installer);
    const Package *present =
                      installed_named(arena, &candidate->parent->installed, step->name, is_conda),
                  *suits = candidate->lead->suits;
    ReleaseQuery query = {step->name, step->installer, step_specifiers(step)};
    *release = (Release){0};
    if (step->action != STEP_INSTALL || str_starts(query.specifiers, "==") ||
        (present &&
         release_satisfies(arena, is_conda, present->version, query.specifiers) == ANSWER_YES))
        return NULL;
    if (!present && may_move(search->problem, suits))
        TRY(release_date(arena, search->lab, suits, &query.before));
    // A build that replaces a package should keep its release, which is the range's lower bound.
    query.takes_lowest = !present && candidate->lead->recipe.steps.items[0].action == STEP_REMOVE &&
                         *query.specifiers;
    if (!present && !query.before && !query.takes_lowest)
        return NULL;
    TRY(search->lab->find_release(search->lab, &query, release));
    query.takes_lowest = present && release->version &&
                         release_compare(is_conda, release->version, present->version) > 0;
    return query.takes_lowest ? search->lab->find_release(search->lab, &query, release) : NULL;
}

static const Error *expand_recipe(Search *search, Candidate candidate)
{
    const Recipe *recipe = &candidate.lead->recipe;
    Recipe nearest = recipe_merged(search->arena, recipe, &(Recipe){0});
    bool differs = false;
    EACH (step, &nearest.steps) {
        Release release;
        TRY(nearest_release(search, &candidate, step, &release));
        if (release.version)
            *step = step_to_release(search->arena, step, release.version);
        differs |= release.version != NULL;
    }
    if (differs) {
        enqueue_recipe(search, candidate, &nearest);
        candidate.rank += 2;
    }
    enqueue_recipe(search, candidate, recipe);
    return NULL;
}

// Queues two moves towards `date`, on which the package to suit was released: the next release, and
// the release that was current then.
static const Error *expand_toward_date(Search *search, Candidate candidate, const char *date)
{
    Arena *arena = search->arena;
    const Package *moved = candidate.lead->moved;
    bool goes_up = candidate.ladder->goes_up;
    const char *bound = str_format(arena, "%c%.*s", goes_up ? '>' : '<',
                                   (int)strcspn(moved->version, "+"), moved->version);
    ReleaseQuery query = {moved->name, moved->installer, bound,
                          .before = days_later(arena, date, goes_up ? DAYS_TO_CATCH_UP : 0)};
    Release release;
    TRY(search->lab->find_release(search->lab, &query, &release));
    Candidate dated = candidate;
    // Each trial of a framework downloads gigabytes, so there the dated release is tried first.
    dated.failed_rungs = !is_framework(moved);
    dated.rank += !is_framework(moved);
    dated.has_successor = true;
    if (release.version)
        enqueue_move(search, dated, release.version);
    candidate.rank += release.version && is_framework(moved);
    enqueue(search, candidate, STAGE_RUNG, least_size(candidate.lead));
    return NULL;
}

static const Error *expand_move(Search *search, Candidate candidate)
{
    Arena *arena = search->arena;
    const Lead *lead = candidate.lead;
    // Offline facts do not list a release's Python names, so any release would seem to mend a
    // missing name.
    if (lead->is_for_name && !search->lab->is_costly)
        return NULL;
    const char *own_date = NULL, *other_date = NULL;
    if (may_move(search->problem, lead->suits))
        TRY(release_date(arena, search->lab, lead->suits, &other_date));
    if (other_date)
        TRY(release_date(arena, search->lab, lead->moved, &own_date));
    bool likely_up = lead->direction ? lead->direction == MOVE_NEWER
                                     : own_date && strcmp(own_date, other_date) < 0;
    Ladder ladder = {lead->moved, likely_up};
    if (own_date)
        ladder.earliest = days_later(
            arena, strcmp(own_date, other_date) < 0 ? own_date : other_date, -MAX_DAYS_BEFORE_BOTH);
    candidate.ladder = arena_copy(arena, &ladder, sizeof ladder);
    if (own_date)
        TRY(expand_toward_date(search, candidate, other_date));
    else
        enqueue(search, candidate, STAGE_RUNG, least_size(lead));
    ladder.goes_up = !likely_up;
    candidate.ladder = arena_copy(arena, &ladder, sizeof ladder);
    candidate.rank += own_date ? 2 : search->lab->is_costly;
    if (!lead->direction)
        enqueue(search, candidate, STAGE_RUNG, least_size(lead));
    return NULL;
}

static const Error *expand_rung(Search *search, Candidate candidate)
{
    Release release;
    TRY(ladder_rung(search->arena, search->lab, candidate.ladder, candidate.rung, &release));
    size_t count = candidate.ladder->rungs.count;
    // A stride past the end takes the last rung.
    if (!release.version && count > candidate.failed_rungs) {
        candidate.rung = count - 1;
        release = candidate.ladder->rungs.items[candidate.rung];
    }
    if (release.version)
        enqueue_move(search, candidate, release.version);
    return NULL;
}

// After a costly failure, the stride along the ladder doubles. refine() later bisects the gap.
void enqueue_successor(Search *search, Candidate *candidate, bool was_costly)
{
    if (!candidate->ladder || candidate->has_successor)
        return;
    candidate->has_successor = true;
    enqueue(search,
            (Candidate){.rank = candidate->rank + was_costly,
                        candidate->parent,
                        candidate->lead,
                        candidate->ladder,
                        .rung = was_costly ? 2 * candidate->rung + 1 : candidate->rung + 1,
                        .failed_rungs = candidate->rung + 1},
            STAGE_RUNG, least_size(candidate->lead));
}

const char *recipe_key(Arena *arena, const Recipe *recipe, const PackageChanges *changes)
{
    Strings parts = {0};
    EACH (step, &recipe->steps)
        if (!changes || step->action == STEP_REINSTALL || step->action == STEP_INSTALL_AFRESH)
            PUSH(arena, &parts, str_format(arena, "%d%s", step->action, step->requirement));
    for (size_t i = 0; changes && i < changes->count; i++)
        PUSH(arena, &parts,
             str_format(arena, "%s %s", changes->items[i].name,
                        changes->items[i].to ? changes->items[i].to : ""));
    EACH (variable, &recipe->variables)
        PUSH(arena, &parts,
             str_format(arena, "%s=%s", variable->name, variable->value ? variable->value : ""));
    strings_sort(&parts);
    return str_join(arena, &parts, "\n");
}

// The cost of a candidate's changes. A framework's dependencies are not counted, or an old torch
// would look like a smaller change because it has fewer. NVIDIA's wheels are not counted either.
static unsigned size_of(const Search *search, const Candidate *candidate)
{
    const Resolution *resolution = &candidate->resolution;
    unsigned named = 0, brought = 0;
    bool has_framework = false;
    EACH (change, &resolution->changes) {
        const PackageChange *earlier =
            change_of(&candidate->parent->resolution.changes, change->name);
        if (!change->to || str_equal(change->from, change->to) ||
            (earlier && str_equal(earlier->to, change->to)))
            continue;
        if (recipe_step(&candidate->wanted, change->name))
            named++;
        else
            brought += !str_starts(change->name, "nvidia-") && !str_starts(change->name, "cuda-");
        has_framework |= is_framework(installed_named(search->arena, &search->problem->installed,
                                                      change->name, change->is_conda));
    }
    if (candidate->lead->is_root_cause)
        return 0;
    unsigned size = has_framework       ? COST_OF_FRAMEWORK + named
                    : candidate->ladder ? named + brought
                                        : MIN(named + (brought > 0), MAX_COST_OF_NAMED_FIX);
    return size + (resolution->is_doubtful ? COST_OF_UNKNOWN_RELEASE : 0);
}

// Also queues the candidate together with each package that pins the moved one exactly, as
// torchvision pins torch.
static void enqueue_with_companions(Search *search, Candidate candidate, const Pins *broken)
{
    Arena *arena = search->arena;
    Recipe companions = {0};
    EACH (pin, broken) {
        const Package *user = pin->user;
        const PackageChange *change = change_of(&candidate.resolution.changes, pin->name);
        if (!str_starts(pin->specifiers, "==") || !change->from ||
            !may_move(search->problem, user) || package_profile(user)->role ||
            recipe_step(&candidate.wanted, user->name))
            continue;
        bool goes_up = release_compare(change->is_conda, change->to, change->from) > 0;
        recipe_put(arena, &companions,
                   (PackageStep){STEP_INSTALL, user->name,
                                 str_format(arena, "%s%c%.*s", user->name, goes_up ? '>' : '<',
                                            (int)strcspn(user->version, "+"), user->version),
                                 user->installer});
    }
    if (!companions.steps.count)
        return;
    candidate.wanted = recipe_merged(arena, &candidate.wanted, &companions);
    enqueue(search, candidate, STAGE_RECIPE, least_size(candidate.lead));
}

Recipe recipe_from_first_state(const Search *search, const Recipe *wanted)
{
    Recipe recipe = {.variables = wanted->variables};
    EACH (step, &wanted->steps) {
        PackageStep kept = *step;
        const Package *present = installed_named(search->arena, &search->problem->installed,
                                                 step->name, is_conda_installer(step->installer));
        if (!present && step->action == STEP_REMOVE)
            continue;
        if (!present)
            kept.action = STEP_INSTALL;
        else if (step->action == STEP_REINSTALL &&
                 !str_equal(step_specifiers(step) + strlen("=="), present->version))
            kept.action = STEP_INSTALL_AFRESH;
        PUSH(search->arena, &recipe.steps, kept);
    }
    return recipe;
}

// Refuses a resolution that replaces a local package. An installer does that if another package's
// requirement excludes it.
const Error *resolve_recipe(Search *search, const Recipe *recipe, Resolution *resolution)
{
    TRY(search->lab->resolve(search->lab, recipe, resolution));
    EACH (change, &resolution->changes)
        if (change->to && strings_contain(&search->problem->local_packages, change->name))
            resolution->is_possible = false;
    return NULL;
}

static const Error *resolve(Search *search, Candidate candidate)
{
    Arena *arena = search->arena;
    Recipe recipe = recipe_from_first_state(search, &candidate.wanted);
    if (map_add(arena, &search->resolved, recipe_key(arena, &recipe, NULL)))
        TRY(resolve_recipe(search, &recipe, &candidate.resolution));
    else
        candidate.resolution.is_possible = false;
    if (!candidate.resolution.is_possible) {
        enqueue_successor(search, &candidate, search->lab->is_costly);
        return NULL;
    }
    Pins broken =
        pins_broken_by(arena, &search->problem->installed, &candidate.resolution.changes, false);
    Pins earlier = pins_broken_by(arena, &search->problem->installed,
                                  &candidate.parent->resolution.changes, false);
    unsigned size =
        size_of(search, &candidate) +
        COST_OF_BROKEN_PIN * (unsigned)(broken.count - MIN(broken.count, earlier.count));
    // Queue the next release too, since it may change less than one that drags torch along.
    Candidate unresolved = candidate;
    if (size > least_size(candidate.lead) + 1) {
        candidate.rank += search->lab->is_costly;
        enqueue_successor(search, &candidate, false);
        candidate.rank = unresolved.rank;
    }
    enqueue_with_companions(search, candidate, &broken);
    enqueue(search, candidate, STAGE_RESOLVED, size);
    return NULL;
}

const Error *advance_candidate(Search *search, Candidate candidate)
{
    if (candidate.stage == STAGE_LEAD)
        return candidate.lead->moved ? expand_move(search, candidate)
                                     : expand_recipe(search, candidate);
    return candidate.stage == STAGE_RUNG ? expand_rung(search, candidate)
                                         : resolve(search, candidate);
}
