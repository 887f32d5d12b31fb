// Changes an environment so that the change can be taken back, even if this process is killed.
//
// Before anything changes, STATE_FOLDER/applying gets a backup and then a journal. Afterwards it is
// cut down to the files that changed, and renamed to STATE_FOLDER/undo. So `applying` with a
// journal always means that the environment is half changed, and holds all that restoring needs.
#pragma once

#include "fix/workspace.h"
#include "model/fix_plan.h"

// Changes the real environment. Any program that it starts must be run with these leases.
typedef const Error *JournaledChange(void *context, Arena *arena, const Leases *leases);

// An error if an earlier apply or undo was cut short, and --undo must come first.
const Error *journal_check_settled(Arena *arena, const char *prefix);
// If `change` fails, the old state is restored.
const Error *journal_apply(Arena *arena, const Workspace *workspace, const FixPlan *plan,
                           JournaledChange *change, void *context);
// Sets `changes` to what the undo did. Any file that it removes, and that is newer than the
// journal, is saved in a new folder, to which `kept` is set.
const Error *journal_undo(Arena *arena, const Workspace *workspace, PackageChanges *changes,
                          const char **kept);
