// The Driver rules: does this driver support this GPU, and start this file?
#pragma once

#include "rules/context.h"

void judge_gpu_support(const RuleContext *context, Outcome *outcome);
// False if the driver is too old to start the file.
bool judge_runtime(const RuleContext *context, const Binary *binary, Outcome *outcome);
// For a file that names no runtime: its machine code still needs a driver of its CUDA major.
void judge_cubin_toolkit(const RuleContext *context, const Binary *binary, Version toolkit,
                         Outcome *outcome);
// For a package that was not read, and that declares its CUDA release.
void judge_declared_cuda(const RuleContext *context, const Package *package, Version cuda,
                         Outcome *outcome);
void judge_driver_imports(const RuleContext *context, const Binary *binary, Outcome *outcome);
// The branch from which the GPU is sure to be supported.
unsigned first_sure_branch(const Gpu *gpu);
