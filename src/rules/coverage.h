// Whether the containers that load on a GPU are enough.
//
// Healthy libraries are full of containers that do not load, because they keep separate kernels
// for separate GPUs and pick among them. docs/rules.md gives the rule and its limits.
#pragma once

#include "rules/fit.h"

typedef enum { COVER_NONE, COVER_PARTIAL, COVER_ENOUGH } Cover;

typedef struct {
    const CodeSet *set;
    Choice choice;
} CodeSetFit;

typedef VEC(CodeSetFit) CodeSetFits;

typedef struct {
    Cover cover;
    CodeSetFits to_blame; // the sets that should have loaded
} Coverage;

// How each set for the GPU's vendor fits the GPU.
CodeSetFits code_set_fits(Arena *arena, const CodeSets *sets, GpuTarget gpu_target);
// A set loads if its fit is at least `least`.
Coverage coverage_of(const RuleContext *context, const CodeSetFits *set_fits, Answer least,
                     bool strict);
size_t count_containers(const CodeSetFits *set_fits);
// Whether the set has only `a` or `f` targets, or only machine code of one generation that is newer
// than this GPU.
bool is_plainly_for_other_gpus(const CodeSet *set, Arch gpu);

// chosen_code.c

// Whether the driver can load the chosen code as it is, with no JIT and no unknown compression.
bool loads_without_jit(const RuleContext *context, const CodeSetFit *set_fit);
void judge_chosen_code(const RuleContext *context, const Binary *binary,
                       const CodeSetFits *set_fits, Outcome *outcome);
