// Tries the cheapest candidate, and goes on from each state that mends a fault.
#include "fix/candidates.h"

enum { MAX_STEPS = 300, MAX_REFINEMENTS = 3, DOUBT_OF_NEW_FAULT = 4 };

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

// Replaces the changes that the installer predicted with those that it really made.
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
    // If the files that a finding's own fix brings are not known, trust that the fix works.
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

// Whether known facts show that this release has the same fault, which saves downloading it.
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

// After a long stride or a dated guess has found a release that works, bisects for a nearer one.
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
        Recipe recipe = recipe_from_first_state(search, &nearer.wanted);
        TRY(resolve_recipe(search, &recipe, &nearer.resolution));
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

// While the command still fails, an observed fault that has gone may only be hidden by another. So
// progress needs a predicted fault to go, or a new fault to appear.
static bool shows_progress(const State *state, const State *first)
{
    EACH (fault, &first->faults)
        if (!fault->is_observed && fault->rule != RULE_PROGRAM_FAILED &&
            !has_fault(&state->faults, fault->key))
            return true;
    return !state->faults.count || count_new_faults(state, first);
}

// A state is worth showing as a partial plan if its new faults are ones that no package mends.
static bool is_better(const Search *search, const State *state)
{
    EACH (fault, &state->faults)
        if (!has_fault(&search->first->faults, fault->key) &&
            (has_lead(state, fault->key) || fault->rule == RULE_PROGRAM_FAILED || state->doubt))
            return false;
    return state->faults.count <= search->best->faults.count &&
           shows_progress(state, search->first);
}

// Whether the fault's first lead is a recipe, such as a library to install, and not another move.
static bool has_named_fix(const State *state, const char *fault)
{
    EACH (lead, &state->leads)
        if (str_equal(lead->fault, fault))
            return !lead->moved;
    return false;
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
    // Penalise new faults. It is normal for an install to expose the next absent module, or for a
    // move to cause overlaps. But any other new fault after a move may mean that the program now
    // just breaks earlier.
    state->doubt = candidate.parent->doubt;
    EACH (fault, &state->faults)
        if (!has_fault(&candidate.parent->faults, fault->key) &&
            fault->rule != RULE_PACKAGE_OVERLAP &&
            (candidate.ladder || fault->rule == RULE_SYMBOL_MISSING))
            state->doubt =
                candidate.parent->doubt +
                (candidate.ladder && !has_named_fix(state, fault->key) ? DOUBT_OF_NEW_FAULT : 1);
    if (is_better(search, state))
        search->best = state;
    if (!state->faults.count)
        return refine(search, candidate);
    if (!count_new_faults(state, search->first) && search->best == state)
        search->queue.count = 0; // the state has its own leads for every fault that is left
    // Offline, `check` is waiting for the answer, so a move that brings other faults is not
    // followed.
    if (search->lab->is_costly || state->doubt < DOUBT_OF_NEW_FAULT)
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
                    .conda = search->problem->conda,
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

// Queues the offline plan. The catalogue has every release of torch but few of other packages, so
// for those the index's next release is tried before the offline plan's.
static void enqueue_seed(Search *search, const Recipe *seed)
{
    Lead *lead = NEW(search->arena, Lead);
    lead->fault = search->first->faults.items[0].key;
    EACH (other, &search->first->leads) {
        lead->is_root_cause |= other->is_root_cause;
        if (other->moved && !other->rank && !is_framework(other->moved) &&
            recipe_step(seed, other->moved->name))
            lead->rank = 1;
    }
    EACH (step, &seed->steps) // for a range, its nearest release is tried first
        if (step->action == STEP_INSTALL && !is_exact(step_specifiers(step)))
            lead->rank = 1;
    enqueue_recipe(search,
                   (Candidate){.rank = lead->is_root_cause ? 0 : lead->rank, search->first, lead},
                   seed);
}

const Error *search_plan(const Problem *problem, Lab *lab, const State *first, const Recipe *seed,
                         FixPlan *plan)
{
    Search search = {problem->arena, problem, lab, first, first};
    map_add(search.arena, &search.tried, "");
    if (seed && !recipe_is_empty(seed) && first->faults.count)
        enqueue_seed(&search, seed);
    enqueue_leads(&search, first);

    for (int step = 0;
         step < MAX_STEPS && search.best->faults.count && search.queue.count && has_budget(&search);
         step++) {
        Candidate candidate = take_cheapest(&search);
        TRY(candidate.stage == STAGE_RESOLVED ? try_candidate(&search, candidate)
                                              : advance_candidate(&search, candidate));
    }
    *plan = plan_of(&search);
    return NULL;
}
