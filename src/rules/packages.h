// The Packages rules that need no loading: shared files, and CPU builds.
#pragma once

#include "rules/context.h"

// A warning for a loaded file that two packages installed; an error if it is the main file of
// `entry` and the other package's copy is there. `entry` may be NULL.
void judge_overlap(const RuleContext *context, const Binary *binary, const EntryPoint *entry,
                   Outcome *outcome);
// If a file behind a missing symbol was overwritten by another package, that is the root cause.
void blame_overlap(const RuleContext *context, Finding *finding, const LoadFault *fault);
// `beside_gpu_package`: something else in the input can use a GPU.
void judge_cpu_framework(const RuleContext *context, const Package *package,
                         bool beside_gpu_package, Outcome *outcome);
// For a CPU-only build: to install the CUDA build that its profile names. May be NULL.
const Fix *gpu_build_fix(Arena *arena, const Package *package);
