// Applies every rule to an input, and comes to a verdict.
#pragma once

#include "model/kernel_lookup.h"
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
