// Applies every rule to an input, and comes to a verdict.
#pragma once

#include "model/archive_info.h"
#include "model/inspection.h"
#include "model/kernel_lookup.h"
#include "model/machine.h"
#include "rules/waivers.h"

typedef struct {
    const KernelLookup *facts;
    bool strict;
    bool brief; // only verdicts and floors are wanted
    Waivers waivers;
    ContainerRuntime runtime;
} Policy;

Judgement judge(Arena *arena, const Policy *policy, const Inventory *inventory,
                const Machine *machine, const Gpu *gpu);
// Adds a judgement for each of the machine's GPUs that the input would use.
void judge_on_machine(Arena *arena, const Policy *policy, const Inventory *inventory,
                      const Machine *machine, Judgements *judgements);

// survey.c

Inspection survey(Arena *arena, const KernelLookup *facts, const Inventory *inventory);
// With no GPU to judge, that is the question that can still be answered. Adds the answer to the
// findings that say so. Each input is surveyed once, however many machines lack a GPU.
void add_coverage(Arena *arena, const KernelLookup *facts, const Judgements *judgements);

// driver_trial.c

// Judges again with the driver that the fixes name, and makes them name the one that ends every
// fault that a driver can end. An old driver hides the faults that only a newer one gets as far as.
void complete_driver_advice(Arena *arena, const Policy *policy, Judgement *judgement);

// compat_on_path.c

// Whether forward compatibility is sure to work on the machine, with a package that serves its
// branch.
bool machine_takes_compat(const Machine *machine, const Gpu *gpu);
// Gives the machine the CUDA level of `compat`, if that is sure to load there. One that is not is
// left aside, since the path is this process's and the machine may be another.
void apply_compat(const CompatDriver *compat, Machine *machine);
