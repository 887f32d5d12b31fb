// One of NVIDIA's compilers, which packages call on the user's machine.
#pragma once

#include "base/version.h"
#include "model/target.h"

typedef enum {
    COMPILER_NONE,
    COMPILER_PTXAS,
    COMPILER_NVRTC,
    COMPILER_NVJITLINK,
    COMPILER_NVVM,
    COMPILER_NVCC,
} CompilerKind;

typedef struct {
    CompilerKind kind;
    Version version; // 12.8.93; may be shorter, or not known
    // As the compiler numbers them, so Thor is 101 in CUDA 12. Each is CODE_CUBIN, or CODE_PTX
    // for NVVM, which writes nothing else. Empty if neither the bytes nor the release tell.
    Targets targets;
    bool targets_are_from_table; // the file lists none, so they are those of its release
    const char *builtins;        // the file that NVRTC opens; NULL if it names none
    Version ptx_isa;             // that it writes, and the highest that it reads; may be not known
} Compiler;

// "ptxas", "NVRTC"; NULL for COMPILER_NONE.
const char *compiler_kind_name(CompilerKind kind);
