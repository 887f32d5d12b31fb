// The search for one plan. It takes its leads from the findings' fixes, and tries them in a Lab:
// on facts (on_facts.c), or in a copy of the environment (in_copy.c).
#pragma once

#include "fix/packages.h"
#include "formats/wheel_tags.h"
#include "io/host.h"

typedef struct {
    const char *name;
    Installer installer;
    const char *specifiers;
    bool takes_lowest;  // otherwise the highest that meets the specifiers
    const char *before; // "2025-06-10": only releases up to the end of that day; may be NULL
} ReleaseQuery;

typedef struct {
    const char *version; // NULL if there is no such release
    const char *date;    // as above; NULL if the index gives none
} Release;

// What an installer would do for a recipe.
typedef struct {
    bool is_possible;
    Recipe recipe; // with exact releases, as far as they are known
    PackageChanges changes;
    bool is_doubtful; // offline: it names a release whose files are not known
} Resolution;

// The result of trying a recipe. All of it lives in the trial's own arena.
typedef struct {
    bool is_made; // false if the recipe could not be carried out
    Packages packages;
    Judgements checked;
    Judgements observed;     // by the command's run, if there was one
    const char *failure;     // how the command failed; NULL if it passed or did not run
    Strings python_prefixes; // of the Pythons that the command ran
    Proof proof;             // what the trial proves, if it has no faults
} TrialResult;

typedef struct Lab Lab;

struct Lab {
    const Error *(*find_release)(Lab *lab, const ReleaseQuery *query, Release *release);
    const Error *(*resolve)(Lab *lab, const Recipe *recipe, Resolution *resolution);
    const Error *(*try_out)(Lab *lab, Arena *arena, const Resolution *resolution,
                            TrialResult *trial);
    // Runs the command in the state that try_out() left. NULL if there is no command.
    const Error *(*run_command)(Lab *lab, Arena *arena, const Resolution *resolution,
                                TrialResult *trial);
    // Whether the recipe is sure to fail, judging without a trial. May be NULL.
    bool (*rules_out)(Lab *lab, const Resolution *resolution);
    Lab *screen; // a cheaper lab that may rule a recipe out first; may be NULL
    size_t most_trials;
    bool is_costly;
    const char *copy, *prefix; // findings name `copy`, which is shown as `prefix`
};

// What holds for a whole search.
typedef struct {
    Arena *arena;
    const Host *host;
    PythonPlatform platform;
    MarkerEnvironment python;
    Installed installed; // before any change
    // Packages that were installed from a folder or a URL. They are never moved, since the index
    // may have a stranger's package of the same name.
    Strings local_packages;
    ManagedProject project;
    const char *conda; // as in FixPlan
    bool fails_on_jit;
    bool has_command;
} Problem;

// One thing to try against a fault: a recipe, or else a package to move to another release.
typedef struct {
    const char *fault; // its key
    unsigned rank;     // 0 for the likeliest
    Recipe recipe;
    const Package *moved;
    MoveDirection direction;
    const Package *suits; // the package whose release date guides the move; may be NULL
    bool is_for_name;     // the fault is a name that a Python module lacks
    bool is_root_cause;   // tried first, however much it changes
} Lead;

typedef VEC(Lead) Leads;

// An environment with a recipe carried out.
typedef struct {
    Recipe wanted; // as the leads gave it, with ranges
    Resolution resolution;
    Installed installed;
    Faults faults;
    Leads leads;
    Proof proof;
    unsigned doubt; // a penalty, for new faults that the steps so far brought
} State;

// problem.c

// The folder in which one of NVIDIA's wheels has the soname of this library. May be NULL.
const char *folder_of_own_copy(Arena *arena, const struct World *world, const char *library);

// leads.c

// NULL for a finding that stops nothing.
const char *fault_key(Arena *arena, const Problem *problem, const Finding *finding);
// Adds the faults of these results to the state, with their leads.
void add_faults(const Problem *problem, const Lab *lab, const Judgements *judgements, State *state);
// The same for the command's run, with the fixes of warnings as a last resort.
void add_command_faults(const Problem *problem, const Lab *lab, const TrialResult *trial,
                        State *state);
bool has_fault(const Faults *faults, const char *key);
bool has_lead(const State *state, const char *fault);
bool may_move(const Problem *problem, const Package *package);

// ladder.c

// A package's releases in one direction, nearest first. They are looked up as they are needed.
typedef struct {
    const Package *package;
    bool goes_up, is_whole;
    const char *earliest; // a date; the ladder ends before older releases. May be NULL
    VEC(Release) rungs;
} Ladder;

// The version is NULL past the ladder's end.
const Error *ladder_rung(Arena *arena, Lab *lab, Ladder *ladder, size_t index, Release *release);
// The first rung that is at `version` or beyond it.
const Error *ladder_index(Arena *arena, Lab *lab, Ladder *ladder, const char *version,
                          size_t *index);
// NULL if the index gives none.
const Error *release_date(Arena *arena, Lab *lab, const Package *package, const char **date);
const char *days_later(Arena *arena, const char *date, int days);

// search.c

// The state before any change, from what was found there.
State first_state(const Problem *problem, const Lab *lab, const TrialResult *trial);
// `seed` is a recipe to try among the first, and may be NULL. If no recipe mends every fault, the
// plan mends as many as could be.
const Error *search_plan(const Problem *problem, Lab *lab, const State *first, const Recipe *seed,
                         FixPlan *plan);
