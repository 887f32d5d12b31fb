// The rules about a machine itself, whatever runs on it: no-gpu, driver-stub and driver-mismatch.
#pragma once

#include "rules/context.h"

typedef struct {
    Rule rule;
    Verdict effect;
    const char *message; // NULL: there is no fault
    const char *symptom; // NULL: the rule's own
    const char *fix;
    const Fix *steps; // in place of that advice, where `gpuvet fix` can carry them out
} MachineFault;

// Why CUDA cannot be used on a group of machines (machine/groups.h).
MachineFault machine_fault(Arena *arena, const MachineGroup *group);

// Reports that fault, or that the context's GPU has no known arch. With none (gpu.arch is 0), no
// rule about device code or drivers can be applied.
void judge_machine_state(const RuleContext *context, const MachineGroup *group,
                         const Inventory *inventory, Outcome *outcome);
