// What the Device code rules have to say that is true only of AMD's GPUs.
#pragma once

#include "rules/coverage.h"

// `lost` are the sets that have no code for the GPU.
const char *amd_rebuild_advice(const RuleContext *context, const Binary *binary,
                               const CodeSetFits *lost);
// Why a target that looks right is not; or NULL.
const char *amd_near_miss(const RuleContext *context, Target target);
// Why it cannot be told whether this target loads.
const char *amd_doubt(const RuleContext *context, Target target);
// For a file whose own containers are enough: SPIR-V, and the code that it keeps elsewhere.
void judge_amd_spirv_and_kernel_files(const RuleContext *context, const Binary *binary,
                                      const CodeSetFits *set_fits, Outcome *outcome);
// Code that loads under HSA_OVERRIDE_GFX_VERSION is not thereby known to work.
void judge_override(const RuleContext *context, Outcome *outcome);
