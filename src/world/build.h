// Predicts what a build of CUDA code would find in a world.
#pragma once

#include "scan/build_project.h"
#include "world/predict.h"

// The toolchain that a build would find: one entry point for the builder that the project names,
// or else for torch's if it is installed, or else for nvcc and CMake. The world's top is the
// project or environment, and may be NULL.
Inventory *predict_build(Arena *arena, const ScanOptions *options, const World *world,
                         const BuildProject *project);
