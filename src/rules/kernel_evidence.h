// Describes some of a file's containers in a finding.
#pragma once

#include "rules/coverage.h"

// "sm_80 sm_90, no PTX"
const char *describe_targets(const Trial *trial, const Fates *fates);
// Adds their targets and some of their kernels' names.
void add_lost_kernels(const Trial *trial, Finding *finding, const Binary *binary,
                      const Fates *lost);
// "3 of its 12 containers"
const char *share_of_containers(const Trial *trial, const Fates *some, const Fates *all);
