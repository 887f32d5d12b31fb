// What a Python or conda package's name alone tells. Every name is normalised.
#pragma once

#include "base/text.h"

// Whether the package is known to hold GPU code, or to link a GPU library.
bool is_gpu_package(const char *name);
// Whether it is such a package, or its name suggests kernels.
bool name_suggests_gpu_code(const char *name);
// Whether its name suggests GPU code, or it requires a package that has some.
bool leads_to_gpu_code(const char *name, const Strings *extras);
// The GPU packages that it requires, as lines of Requires-Dist, for when its own were not read.
Strings implied_requirements(Arena *arena, const char *name);
// Whether implied_requirements() covers every GPU package that this extra adds.
bool is_known_extra(Arena *arena, const char *name, const char *extra);
// The major release of CUDA that it is built for, as in cupy-cuda13x and jax[cuda12]; or 0.
unsigned cuda_major_in_name(const char *name, const Strings *extras);
// If every release of it is a framework's CPU-only build, a glob for the GPU builds; else NULL.
const char *gpu_builds_of(const char *name);
// The package that each of its releases pins exactly, as torchvision pins torch. NULL if there is
// none.
const char *pinned_companion(const char *name);
// Whether it is one of the parts into which conda's channels split CUDA and its libraries.
bool is_conda_cuda_part(const char *name);
// PyPI's name for a conda package.
const char *pypi_name_of_conda(const char *name);
