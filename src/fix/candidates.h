// The queue of a best-first search. A candidate's cost is how much it changes, plus how unlikely it
// is to help. It starts out optimistic, and rises once the installer has said what would move.
#pragma once

#include "fix/planning.h"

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

// Of equal ones, the first that came.
Candidate take_cheapest(Search *search);
void enqueue_leads(Search *search, const State *state);
void enqueue_recipe(Search *search, Candidate candidate, const Recipe *added);
// The next release on the candidate's ladder, if it has one.
void enqueue_successor(Search *search, Candidate *candidate, bool was_costly);
// Takes a candidate that is not resolved yet one stage further, which may make several or none.
const Error *advance_candidate(Search *search, Candidate candidate);
// The same for two recipes that are the same, or with `changes` that come to the same.
const char *recipe_key(Arena *arena, const Recipe *recipe, const PackageChanges *changes);
// There is nothing to remove or reinstall of a package that only the plan itself brought.
Recipe for_first_state(const Search *search, const Recipe *wanted);
// The lab's resolution, which is not possible if it replaces a package from a folder or a URL.
const Error *resolve_recipe(Search *search, const Recipe *recipe, Resolution *resolution);
