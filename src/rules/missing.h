// library-missing: absent, lost from its package, or present and out of reach.
#pragma once

#include "rules/fault_group.h"

// The same text for missing libraries that have one cause.
const char *missing_cause(Arena *arena, const LoadFault *fault);
void report_missing(const FaultGroup *group);
void report_needs_preload(const FaultGroup *group);
