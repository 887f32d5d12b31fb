// Where each package's import begins.
#pragma once

#include "plan/graph.h"

// Fills in each node's `tops`, `main_top` and `is_shadowed`, and the graph's maps of them.
void find_tops(PackageGraph *graph);
// The first part of the name by which a top is imported: "nvidia" for the folder nvidia/dali.
const char *top_level_name(Arena *arena, const PackageGraph *graph, const char *top);
// "nvidia.dali", for a node that has a main top.
const char *main_module_name(const PackageGraph *graph, const PackageNode *node);
