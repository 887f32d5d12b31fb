// Recognises files that are builds of one thing for different GPUs, CUDA releases or frameworks,
// and keeps the builds that this environment selects.
#pragma once

#include "plan/plan.h"

// From the labels in the file's name, such as cu12 or sm_90.
Variant variant_of(Arena *arena, const Binary *binary);
// Labels the import's requests, and drops the builds that the environment rules out. If several
// stay, the rules take the best on each GPU. Adds a conflict if no build suits the framework.
void select_variants(const PackageGraph *graph, const PackageNode *node, PlannedImport *import);
// 2.4, for the word "torch" and the text "cu12torch2.4". Not known if the text has no such label.
Version labelled_release(const char *text, const char *word);
// Whether the package is NAME-cu12 beside a NAME-cu13 that the environment selects.
bool is_for_another_cuda(const PackageGraph *graph, const PackageNode *node);
