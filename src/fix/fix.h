// Finds one plan for all the faults of an environment, proves it, and carries it out.
#pragma once

#include "fix/planning.h"
#include "fix/workspace.h"
#include "locks/known_facts.h"
#include "rules/judge.h"
#include "world/predict.h"

// How a state is judged: as `check` and `run` do, with the user's options.
typedef struct Examiner Examiner;

struct Examiner {
    const Policy *policy;
    const Machines *machines;
    ScanOptions scan;
    bool fails_on_jit;
    // Adds the judgements of an inventory that is installed on `host`.
    void (*judge)(Arena *arena, const Policy *policy, const Host *host, const Machines *machines,
                  const Inventory *inventory, Judgements *judgements);
    // Runs a command under the tracer, and fills in the trial's `observed` and `failure`.
    const Error *(*run)(const Examiner *examiner, Arena *arena, const Host *host,
                        const Strings *command, const Supervision *supervision, TrialResult *trial);
};

// problem.c

// A copy of the policy for one trial. It caches no file beyond the trial, and its waivers are not
// marked as used in the user's policy.
const Policy *policy_for_trial(Arena *arena, const Examiner *examiner);
void judge_trial(Arena *arena, const Examiner *examiner, const Host *host,
                 const Inventory *inventory, Judgements *judgements);

// For an inventory whose world is still open.
Problem problem_of(Arena *arena, const Examiner *examiner, const Inventory *inventory);
// The inventory's environment, if that is a folder on this machine's disk. Otherwise NULL.
const char *prefix_of(Arena *arena, const Inventory *inventory);
ManagedProject find_managed_project(Arena *arena, const Host *host, const char *prefix);

// on_facts.c

Lab *facts_lab(const Problem *problem, const Examiner *examiner, const Inventory *inventory);
// The plan for the faults in these judgements, which are all of one inventory. Uses no network.
const Error *plan_offline(const Problem *problem, Lab *lab, const Judgements *judgements,
                          FixPlan *plan);

// advice.c

// Makes the plan the fix of each finding that it mends.
void give_plan_as_fix(const Problem *problem, const FixPlan *plan, Judgements *judgements);
// Calls plan_offline() and give_plan_as_fix() for each input of `check` that is an environment or a
// list of packages.
const Error *advise_plans(Arena *arena, const Examiner *examiner, Judgements *judgements);

// in_copy.c

typedef struct {
    Strings command; // may be empty
    uint64_t timeout_ms;
    size_t most_trials;
    bool may_download;
    // Called before each slow step, with a line for the user. May be NULL.
    void (*progress)(void *data, const char *line);
    void *progress_data;
} TrialOptions;

// Tries candidates in the workspace's copy. `plan` comes as the offline plan, and is replaced.
// `observed` gets the findings of the command's first run.
const Error *plan_in_copy(const Problem *problem, const Examiner *examiner, Workspace *workspace,
                          const TrialOptions *options, Lab *on_facts, const Judgements *checked,
                          FixPlan *plan, Findings *observed);
// Applies a proven plan to the real environment, and judges the result into `after`.
const Error *apply_plan(const Problem *problem, const Examiner *examiner, Workspace *workspace,
                        FixPlan *plan, Judgements *after);
