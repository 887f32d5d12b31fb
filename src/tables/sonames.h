// The sonames of NVIDIA's libraries in each CUDA major.
#pragma once

#include "base/version.h"

// "libcufft" and 12 give "libcufft.so.11". NULL if that is not known.
const char *soname_for_cuda(Arena *arena, const char *stem, Version cuda);

typedef struct {
    unsigned first, last; // 0: none that the table knows
} MajorRange;

// The majors that have had "libcusparse" with the number 12. None if all have, as that says
// nothing.
MajorRange majors_with_soname(const char *stem, unsigned number);
