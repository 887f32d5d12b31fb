// The host compilers that each nvcc accepts.
#pragma once

#include "base/version.h"

// The highest major versions. 0 where it is not known.
typedef struct {
    unsigned gcc, clang;
} HostCompilerLimits;

HostCompilerLimits host_compiler_limits(Version nvcc);
// Whether it takes its host compiler from NVCC_CCBIN.
bool nvcc_reads_ccbin_variable(Version nvcc);
