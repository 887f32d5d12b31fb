// The Loading rules, and the others that the loader's work brings to light.
#pragma once

#include "rules/trial.h"

// One finding for each root cause among the faults.
void judge_load_faults(const Trial *trial, const Inventory *inventory, const LoadFaults *faults,
                       Outcome *outcome);
// Against the CPU and glibc of a machine that states them.
void judge_platform(const Trial *trial, const Binary *binary, Outcome *outcome);
