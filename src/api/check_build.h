// check --build: can this toolchain compile CUDA code for these GPUs?
#pragma once

#include "rules/judge.h"
#include "world/predict.h"

// `path` is an environment, a project or an sdist, as it was typed. It may be NULL.
const Error *check_build(Arena *arena, const ScanOptions *options, const Policy *policy,
                         const Machines *machines, const char *path, Judgements *judgements);
