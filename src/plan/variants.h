// Of the builds that a package has of one file, keeps those that this environment selects.
#pragma once

#include "plan/plan.h"

// The CUDA release that the environment's packages go by: a framework's, or else that of its
// driver bindings or runtime. Not known if they show none, or several.
Version environment_cuda(const PackageGraph *graph);
// Gives the entries their variants, and takes out the others. Where the environment does not
// decide, several stay, and the rules take the one that does best on each GPU.
// Adds a conflict if the package has none for the framework that is installed.
void select_variants(const PackageGraph *graph, const PackageNode *node, Version cuda,
                     PlannedEntries *entries, Conflicts *conflicts);
// 2.4, for the word "torch" and the text "cu12torch2.4". Not known if it has no such label.
Version labelled_release(const char *text, const char *word);
// Whether it is NAME-cu12 beside a NAME-cu13 that the environment selects.
bool is_for_another_cuda(const PackageGraph *graph, const PackageNode *node, Version cuda);

// variant_names.c

Variant variant_of(Arena *arena, const Binary *binary);
