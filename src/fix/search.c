// A best-first search. A candidate's cost is how much it changes, plus how unlikely it is to help.
// It starts out optimistic, and rises once the installer has said what the candidate would move.
#include "fix/search.h"

enum {
    COST_OF_RANK = 2,
    MAX_COST_OF_NAMED_FIX = 3, // however many wheels a finding names, it is likelier than a guess
    COST_OF_UNKNOWN_RELEASE = 2,
    COST_OF_FRAMEWORK = 8,
    COST_OF_BROKEN_PIN = 40,
    DOUBT_OF_NEW_FAULT = 4,
};
enum { MAX_STEPS = 300, MAX_REFINEMENTS = 3 };
// An extension's release for a framework often follows the framework's by some days.
enum { DAYS_TO_CATCH_UP = 14 };

typedef enum { STAGE_LEAD, STAGE_RUNG, STAGE_RECIPE, STAGE_RESOLVED } Stage;

typedef struct {
    Stage stage;
    unsigned cost, rank;
    const State *parent;
    const Lead *lead;
    Ladder *ladder; // NULL unless it is a move
    size_t rung;
    size_t failed_rungs; // the first so many are known, or taken, to fail
    const char *version; // that it moves to
    bool has_successor;  // or needs none
    Recipe wanted;
    Resolution resolution;
} Candidate;

typedef struct {
    Arena *arena;
    const Problem *problem;
    Lab *lab;
    const State *first, *best;
    VEC(Candidate) queue;
    Map resolved, tried;
    size_t trials;
} Search;

static void enqueue(Search *search, Candidate candidate, Stage stage, unsigned size)
{
    candidate.stage = stage;
    candidate.cost = candidate.parent->doubt + COST_OF_RANK * candidate.rank + size;
    PUSH(search->arena, &search->queue, candidate);
}

// Of equal ones, the first that came.
static Candidate take_cheapest(Search *search)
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

static void enqueue_leads(Search *search, const State *state)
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

static void enqueue_recipe(Search *search, Candidate candidate, const Recipe *added)
{
    // Another release of a framework brings other libraries, so the steps so far may be needless.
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

// A range is never installed as it is while a nearer release will do: restoring
// unsloth_zoo>=2025.2.7 would move 32 packages, and 2025.2.7 moves one.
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
    // The build that replaces a package is best taken in the same release.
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

// Toward the release date of the package that it must suit: the next release, and that date's.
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
    // Each try of a framework is gigabytes, so the likelier release goes before the nearer one.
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
    const char *own_date = NULL, *other_date = NULL;
    if (may_move(search->problem, lead->suits))
        TRY(release_date(arena, search->lab, lead->suits, &other_date));
    if (other_date)
        TRY(release_date(arena, search->lab, lead->moved, &own_date));
    bool likely_up = lead->direction ? lead->direction == MOVE_NEWER
                                     : own_date && strcmp(own_date, other_date) < 0;
    candidate.ladder = arena_copy(arena, &(Ladder){lead->moved, likely_up}, sizeof(Ladder));
    if (own_date)
        TRY(expand_toward_date(search, candidate, other_date));
    else
        enqueue(search, candidate, STAGE_RUNG, least_size(lead));
    candidate.ladder = arena_copy(arena, &(Ladder){lead->moved, !likely_up}, sizeof(Ladder));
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
    if (!release.version && count > candidate.failed_rungs) { // a leap past the end takes the last
        candidate.rung = count - 1;
        release = candidate.ladder->rungs.items[candidate.rung];
    }
    if (release.version)
        enqueue_move(search, candidate, release.version);
    return NULL;
}

// After a costly failure the ladder is climbed in leaps, and refine() comes back.
static void enqueue_successor(Search *search, Candidate *candidate, bool was_costly)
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

static const char *recipe_key(Arena *arena, const Recipe *recipe, const PackageChanges *changes)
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

// What a framework brings is not counted, or an old torch would seem a smaller change than a recent
// one for having fewer dependencies. Nor are the vendor's wheels that any package brings.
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
                                        : MIN(named + brought, MAX_COST_OF_NAMED_FIX);
    return size + (resolution->is_doubtful ? COST_OF_UNKNOWN_RELEASE : 0);
}

// A package that pins one exact release of a moved package can move along, as torchvision does
// with torch.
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

// There is nothing to remove or reinstall of a package that only the plan itself brought.
static Recipe for_first_state(const Search *search, const Recipe *wanted)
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

static const Error *resolve(Search *search, Candidate candidate)
{
    Arena *arena = search->arena;
    Recipe recipe = for_first_state(search, &candidate.wanted);
    if (map_add(arena, &search->resolved, recipe_key(arena, &recipe, NULL)))
        TRY(search->lab->resolve(search->lab, &recipe, &candidate.resolution));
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
    // A further release may move less: the next torchvision would drag torch along.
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

static size_t count_new_faults(const State *state, const State *before)
{
    size_t count = 0;
    EACH (fault, &state->faults)
        count += !has_fault(&before->faults, fault->key);
    return count;
}

State first_state(const Problem *problem, const Lab *lab, const TrialResult *trial)
{
    State state = {
        .resolution.is_possible = true, .installed = problem->installed, .proof = trial->proof};
    add_faults(problem, lab, &trial->checked, &state);
    add_command_faults(problem, lab, trial, &state);
    return state;
}

// What was really installed outranks what the installer said it would install.
static void take_real_changes(const Search *search, State *state)
{
    PackageChanges real =
        changes_between(search->arena, &search->problem->installed, &state->installed);
    EACH (change, &state->resolution.changes)
        if (str_equal(change->from, change->to) && !change_of(&real, change->name))
            PUSH(search->arena, &real, *change);
    state->resolution.changes = real;
}

static void drop_fault(State *state, const char *key)
{
    size_t faults = 0, leads = 0;
    EACH (fault, &state->faults)
        if (!str_equal(fault->key, key))
            state->faults.items[faults++] = *fault;
    EACH (lead, &state->leads)
        if (!str_equal(lead->fault, key))
            state->leads.items[leads++] = *lead;
    state->faults.count = faults;
    state->leads.count = leads;
}

// Leaves `made` NULL if the recipe could not be carried out.
static const Error *try_in(Search *search, Lab *lab, const Candidate *candidate, State **made)
{
    Arena *arena = search->arena;
    const Problem *problem = search->problem;
    SCRATCH(scratch, arena);
    TrialResult trial = {0};
    *made = NULL;
    TRY(error_copy(arena, lab->try_out(lab, scratch, &candidate->resolution, &trial)));
    if (!trial.is_made)
        return NULL;
    State *state = *made = NEW(arena, State);
    *state = (State){candidate->wanted, candidate->resolution,
                     installed_from(arena, &trial.packages, &problem->python)};
    if (lab->is_costly)
        take_real_changes(search, state);
    add_faults(problem, lab, &trial.checked, state);
    // A finding's own fix is taken at its word where the files that it brings are not known.
    if (candidate->resolution.is_doubtful && !candidate->ladder)
        drop_fault(state, candidate->lead->fault);
    if (lab->run_command && !has_fault(&state->faults, candidate->lead->fault) &&
        !count_new_faults(state, candidate->parent)) {
        TRY(error_copy(arena, lab->run_command(lab, scratch, &state->resolution, &trial)));
        add_command_faults(problem, lab, &trial, state);
    }
    state->proof = trial.proof;
    return NULL;
}

static bool is_seen_by_reading(const Candidate *candidate)
{
    EACH (fault, &candidate->parent->faults)
        if (str_equal(fault->key, candidate->lead->fault))
            return !fault->is_observed;
    return false;
}

// Whether known facts show that another release has the same fault, which saves its download.
static const Error *screen(Search *search, const Candidate *candidate, bool *is_ruled_out)
{
    Lab *on_facts = search->lab->screen ? search->lab->screen : search->lab;
    *is_ruled_out = candidate->ladder && on_facts->rules_out &&
                    on_facts->rules_out(on_facts, &candidate->resolution);
    State *state = NULL;
    if (search->lab->screen && candidate->ladder && !*is_ruled_out && is_seen_by_reading(candidate))
        TRY(try_in(search, on_facts, candidate, &state));
    *is_ruled_out |= state && has_fault(&state->faults, candidate->lead->fault);
    return NULL;
}

static bool has_budget(const Search *search)
{
    return search->trials < search->lab->most_trials;
}

// A leap or a date has found a release that works. Looks by halves for a nearer one.
static const Error *refine(Search *search, Candidate found)
{
    Arena *arena = search->arena;
    if (!found.ladder || !search->lab->is_costly || is_framework(found.lead->moved))
        return NULL;
    size_t low = found.failed_rungs, high;
    TRY(ladder_index(arena, search->lab, found.ladder, found.version, &high));
    for (int left = MAX_REFINEMENTS; left && low < high && has_budget(search); left--) {
        size_t middle = (low + high) / 2;
        Candidate nearer = found;
        PackageStep step =
            step_to_release(arena, recipe_step(&found.wanted, found.lead->moved->name),
                            found.ladder->rungs.items[middle].version);
        nearer.wanted = recipe_merged(arena, &found.wanted, &(Recipe){{&step, 1, 1}});
        Recipe recipe = for_first_state(search, &nearer.wanted);
        TRY(search->lab->resolve(search->lab, &recipe, &nearer.resolution));
        const PackageChanges *changes = &nearer.resolution.changes,
                             *best = &search->best->resolution.changes;
        const Installed *installed = &search->problem->installed;
        State *state = NULL;
        if (nearer.resolution.is_possible && changes->count <= best->count &&
            pins_broken_by(arena, installed, changes, false).count <=
                pins_broken_by(arena, installed, best, false).count &&
            map_add(arena, &search->tried, recipe_key(arena, &nearer.resolution.recipe, changes))) {
            search->trials++;
            TRY(try_in(search, search->lab, &nearer, &state));
        }
        if (state && !state->faults.count) {
            search->best = state;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return NULL;
}

// A state is worth showing as a partial plan if its new faults are ones that no package mends.
static bool is_better(const Search *search, const State *state)
{
    EACH (fault, &state->faults)
        if (!has_fault(&search->first->faults, fault->key) &&
            (has_lead(state, fault->key) || fault->rule == RULE_PROGRAM_FAILED || state->doubt))
            return false;
    return state->faults.count <= search->best->faults.count;
}

static const Error *try_candidate(Search *search, Candidate candidate)
{
    Arena *arena = search->arena;
    const Resolution *resolution = &candidate.resolution;
    bool is_ruled_out = !map_add(arena, &search->tried,
                                 recipe_key(arena, &resolution->recipe, &resolution->changes));
    if (!is_ruled_out)
        TRY(screen(search, &candidate, &is_ruled_out));
    State *state = NULL;
    if (!is_ruled_out) {
        search->trials++;
        TRY(try_in(search, search->lab, &candidate, &state));
    }
    enqueue_successor(search, &candidate, search->lab->is_costly && !is_ruled_out);
    if (!state || has_fault(&state->faults, candidate.lead->fault))
        return NULL;
    // A module's install often brings out the next absent one, and a move its overlaps. But a
    // move that brings out anything else may only have broken the program earlier.
    state->doubt = candidate.parent->doubt;
    EACH (fault, &state->faults)
        if (!has_fault(&candidate.parent->faults, fault->key) &&
            fault->rule != RULE_PACKAGE_OVERLAP &&
            (candidate.ladder || fault->rule == RULE_SYMBOL_MISSING))
            state->doubt = candidate.parent->doubt + (candidate.ladder ? DOUBT_OF_NEW_FAULT : 1);
    if (is_better(search, state))
        search->best = state;
    if (!state->faults.count)
        return refine(search, candidate);
    if (!count_new_faults(state, search->first) && search->best == state)
        search->queue.count = 0; // the state has its own leads for every fault that is left
    enqueue_leads(search, state);
    return NULL;
}

static int compare_changes(const void *a, const void *b)
{
    return strcmp(((const PackageChange *)a)->name, ((const PackageChange *)b)->name);
}

// `check` and the command's run may find the same fault.
static bool has_message(const Faults *faults, const Fault *wanted)
{
    EACH (fault, faults)
        if (wanted->is_observed && str_equal(fault->message, wanted->message))
            return true;
    return false;
}

static FixPlan plan_of(const Search *search)
{
    Arena *arena = search->arena;
    const State *best = search->best;
    FixPlan plan = {best->resolution.recipe,
                    best->resolution.changes,
                    .unmended = best->faults,
                    .proof = best->faults.count ? PROOF_NONE : best->proof,
                    .trials = search->lab->is_costly ? search->trials : 0,
                    .is_out_of_trials =
                        best->faults.count && search->lab->is_costly && !has_budget(search)};
    SORT(&plan.changes, compare_changes);

    EACH (fault, &search->first->faults)
        if (!has_fault(&best->faults, fault->key) && !has_message(&plan.mended, fault))
            PUSH(arena, &plan.mended, *fault);
    Pins broken = pins_broken_by(arena, &search->problem->installed, &plan.changes, true);
    EACH (pin, &broken)
        PUSH(arena, &plan.broken_pins,
             {package_label(arena, pin->user),
              str_format(arena, "%s%s", pin->name, pin->specifiers)});
    return plan;
}

const Error *search_plan(const Problem *problem, Lab *lab, const State *first, const Recipe *seed,
                         FixPlan *plan)
{
    Search search = {problem->arena, problem, lab, first, first};
    map_add(search.arena, &search.tried, "");
    if (seed && !recipe_is_empty(seed) && first->faults.count) {
        Lead *lead = NEW(search.arena, Lead);
        lead->fault = first->faults.items[0].key;
        EACH (other, &first->leads)
            lead->is_root_cause |= other->is_root_cause;
        enqueue_recipe(&search, (Candidate){.parent = first, lead}, seed);
    }
    enqueue_leads(&search, first);
    static const Error *(*const stages[])(Search *, Candidate) = {
        [STAGE_RUNG] = expand_rung, [STAGE_RECIPE] = resolve, [STAGE_RESOLVED] = try_candidate};
    for (int step = 0;
         step < MAX_STEPS && search.best->faults.count && search.queue.count && has_budget(&search);
         step++) {
        Candidate candidate = take_cheapest(&search);
        TRY(candidate.stage != STAGE_LEAD ? stages[candidate.stage](&search, candidate)
            : candidate.lead->moved       ? expand_move(&search, candidate)
                                          : expand_recipe(&search, candidate));
    }
    *plan = plan_of(&search);
    return NULL;
}
