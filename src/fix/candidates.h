// The queue of a best-first search. A candidate's cost is how much it changes, plus how unlikely it
// is to help. The cost starts low, and rises once the installer has said what would change.
#pragma once

#include "fix/planning.h"

typedef enum { STAGE_LEAD, STAGE_RUNG, STAGE_RECIPE, STAGE_RESOLVED } Stage;

typedef struct {
    Stage stage;
    unsigned cost, rank;
    const State *parent;
    const Lead *lead;
    Ladder *ladder; // NULL unless the candidate moves a package
    size_t rung;
    size_t failed_rungs; // this many leading rungs are known or assumed to fail
    const char *version; // the release that it moves to
    bool has_successor;  // its next rung is queued, or none is needed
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

// Among equal costs, takes the one that was queued first.
Candidate take_cheapest(Search *search);
void enqueue_leads(Search *search, const State *state);
void enqueue_recipe(Search *search, Candidate candidate, const Recipe *added);
// Queues the next release on the candidate's ladder, if it has one.
void enqueue_successor(Search *search, Candidate *candidate, bool was_costly);
// Takes an unresolved candidate one stage further, which may queue several candidates or none.
const Error *advance_candidate(Search *search, Candidate candidate);
// A key that is equal for equal recipes or, given `changes`, for recipes with the same result.
const char *recipe_key(Arena *arena, const Recipe *recipe, const PackageChanges *changes);
// Rewrites a recipe to start from the original environment. A package that only the plan itself
// installed needs no removal or reinstall.
Recipe recipe_from_first_state(const Search *search, const Recipe *wanted);
// The lab's resolution, which is not possible if it replaces a package from a folder or a URL.
const Error *resolve_recipe(Search *search, const Recipe *recipe, Resolution *resolution);
