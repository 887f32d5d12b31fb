// Plans one package: which of its files are judged, and what is lost with each.
// docs/environments.md gives the reasons.
#pragma once

#include "plan/draft.h"

// False if nothing in it bears on a GPU. `is_asked_for`: it may be imported with nothing before it.
bool plan_package(Planner *planner, PackageNode *node, bool is_asked_for, PlannedImport *import);
// Only the entry that stands for the package, and carries its conflicts.
PlannedImport plan_package_alone(Planner *planner, PackageNode *node);
// The import of its package, and then one file whatever it holds.
PlannedImport plan_single_file(Planner *planner, PlannedEntry planned);
// It is quicker to read at once the Python that planning each of these will follow.
void read_python_ahead(Planner *planner, const PackageNodes *nodes);
