// Judges a package that was not read by what its publisher declares. That can prove a failure, and
// never that it runs.
#pragma once

#include "model/lock.h"
#include "rules/context.h"

void judge_declared_builds(const RuleContext *context, const Inventory *inventory,
                           Outcome *outcome);
// "CUDA 12.6, sm_50 sm_60"
const char *declared_build_text(Arena *arena, const DeclaredBuild *build);
