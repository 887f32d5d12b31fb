// What packages ask for in their metadata, and promise in their tags.
#pragma once

#include "model/package.h"

// The glibc of the platform tag at the start of `tag`, such as "manylinux2014_x86_64".
Version manylinux_glibc(const char *tag);

// The CUDA majors that a requirement allows, both included.
typedef struct {
    unsigned lowest, highest; // 0 and 0: it says nothing of CUDA
} CudaMajors;

CudaMajors requirement_cuda_majors(Arena *arena, const char *requirement);
// Who supplies a library that is neither NVIDIA's nor a framework's. NULL if that is not known.
const char *system_supplier(const char *soname);
// A folder of an image that holds caches, or the toolkit's own tools and samples.
bool is_unused_image_folder(const char *path);
