// One plan for all the faults of an environment, and how it was proven.
#pragma once

#include "model/check_report.h"

typedef enum {
    STEP_INSTALL,
    STEP_INSTALL_AFRESH, // even if a release that meets the requirement is there
    STEP_REINSTALL,      // the release that is there, and nothing that it requires
    STEP_REMOVE,
} StepAction;

typedef struct {
    StepAction action;
    const char *name;        // normalised
    const char *requirement; // for STEP_REMOVE, the name again
    Installer installer;
} PackageStep;

typedef struct {
    const char *name;
    const char *value;    // NULL unsets it
    const char *original; // before the plan; may be NULL
    bool is_prepended;    // the pasted command must keep the value that the user has then
} VariableChange;

// What a user would type: at most one step for each package, and the variables.
typedef struct {
    VEC(PackageStep) steps;
    VEC(VariableChange) variables;
} Recipe;

typedef struct {
    const char *name;
    const char *from, *to; // NULL for absent; the same for a reinstall
    bool is_conda;
    bool is_open; // the release is not known offline, so `to` holds its bounds, or "*"
} PackageChange;

typedef VEC(PackageChange) PackageChanges;

typedef struct {
    const char *user; // "whisperx 3.8.6"
    const char *requirement;
} BrokenPin;

typedef VEC(BrokenPin) BrokenPins;

// A reason why the environment does not pass. Two faults with one key are the same fault, even if
// their messages name other releases or folders.
typedef struct {
    const char *key;
    Rule rule;
    const char *message;
    const char *advice;      // the wording of its own fix; may be NULL
    bool is_observed;        // only the command's run shows it
    bool is_beyond_packages; // no package or variable is known to mend it
} Fault;

typedef VEC(Fault) Faults;

typedef enum { PROOF_NONE, PROOF_CHECK, PROOF_COMMAND } Proof;
typedef enum { MANAGER_NONE, MANAGER_UV, MANAGER_POETRY, MANAGER_PIXI } Manager;

// The project whose tool would revert an install at its next sync.
typedef struct {
    Manager manager;
    const char *folder;
    Strings files;        // the names of its manifest and its lock
    Strings dependencies; // that it lists, normalised
    Strings requirements; // the lines of project.dependencies
} ManagedProject;

typedef struct FixPlan {
    Recipe recipe;
    PackageChanges changes; // dependencies too
    BrokenPins broken_pins;
    Faults mended, unmended;
    Proof proof;
    ManagedProject project;
    const char *conda; // "mamba" or "micromamba", if that made the environment; may be NULL
    bool is_for_lock;  // the recipe is pins for the user's list, and not a command
    size_t trials;     // installs and runs in the copy, apart from the first run
    bool is_out_of_trials;
} FixPlan;

// The result of `gpuvet fix`.
typedef struct {
    const char *environment;
    const char *activation; // the command that activates it; NULL if it is active, or has none
    FixPlan plan;
    bool is_applied;
    bool is_undo;           // the plan then has only the changes that were undone
    const char *kept;       // the folder of the newer files that an undo took away; may be NULL
    bool belongs_to_system; // the environment is neither a venv nor conda's
    bool was_offline;
    CheckReport check; // before the plan, with the plan as the fix; after it, once it is applied
} FixReport;

static inline bool recipe_is_empty(const Recipe *recipe)
{
    return !recipe->steps.count && !recipe->variables.count;
}

static inline bool is_conda_installer(Installer installer)
{
    return installer == INSTALLER_CONDA || installer == INSTALLER_PIXI;
}
