// Chooses what to judge in an environment: the modules and programs of the packages that use a
// GPU, and the libraries that those open. docs/environments.md gives the reasons.
#pragma once

#include "loader/plan.h"

// A plan with the environment's interpreter, frameworks and folders, and no entries yet.
Plan plan_for_environment(Environment *environment);
// Adds the entries at or below `scope`, which is NULL for all. `loader` checks no symbols.
void plan_add_packages(Plan *plan, Environment *environment, Loader *loader, const char *scope);
// A file that is an entry whatever it holds, in the company that its package would give it.
PlannedEntry plan_file(const Plan *plan, Environment *environment, const CachedFile *file);
