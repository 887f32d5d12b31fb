// Reads a CUDA toolkit and a host compiler from their files, and runs neither. Paths are inner
// ones.
#pragma once

#include "model/tool.h"
#include "scan/file_cache.h"

// The program that a wrapper script hands its arguments to, as Debian's /usr/bin/nvcc does. For any
// other file, `path` itself.
const char *wrapped_program(FileCache *files, const char *path);
// The first file of that name in the folders, or NULL. ccache's links are passed over.
const char *program_in(FileCache *files, const Strings *folders, const char *name);

// Its name is NULL if the file is no gcc or clang, or does not show its release.
HostCompiler host_compiler_read(FileCache *files, const char *path);
// The paths of the C++ compilers in these folders, and in those of Red Hat's toolsets.
Strings host_compilers_in(FileCache *files, const Strings *folders);

typedef struct {
    Version cuda;
    unsigned highest;
} ClangLimit;

typedef VEC(ClangLimit) ClangLimits;

// How a build tool calls nvcc.
typedef struct {
    Strings path;               // the folders of PATH
    const char *host_variable;  // the variable that the tool passes as -ccbin; may be NULL
    const char *flags_variable; // the variable that the tool passes as options; may be NULL
    unsigned lowest_gcc;        // the tool's own limit; 0 for none
    ClangLimits clang_limits;   // the tool's own, which may be below nvcc's
    bool reads_programs;        // read the releases of cicc and ptxas too
} NvccCall;

NvccParts *nvcc_parts_read(FileCache *files, const char *nvcc, Version release,
                           const NvccCall *call);
// The CUDA release of the headers in a folder. Not known if they do not tell.
Version cuda_headers_release(FileCache *files, const char *folder);
