// What a source tree, and the tools that would build it, say about that build.
#pragma once

#include "model/tool.h"
#include "scan/toolchain.h"
#include "tables/build_tools.h"

typedef enum { BUILDER_NVCC, BUILDER_CMAKE, BUILDER_TORCH } Builder;

typedef struct BuildProject {
    bool names_builder;
    Builder builder;
    bool chooses_targets; // its setup.py chooses them, ignoring TORCH_CUDA_ARCH_LIST
    bool ignores_list;    // its setup.py passes targets to nvcc, so torch ignores that variable
    const char *cmake_targets; // the list that CMakeLists.txt always sets, as "80;90"; may be NULL
    NamedTargets named;
} BuildProject;

// `top` is the inner path of a checkout, or of an opened sdist.
BuildProject build_project_read(Arena *arena, const struct Host *host, const char *top);
// The first CUDA source file below a folder, relative to it. NULL if there is none.
const char *find_cuda_source(Arena *arena, const struct Host *host, const char *top);

// The limits in torch/utils/cpp_extension.py. Each is empty if that file does not show it.
typedef struct {
    Targets targets;
    unsigned lowest_gcc;
    ClangLimits clang_limits;
} TorchBuilder;

TorchBuilder torch_builder_read(FileCache *files, const char *site_folder);

// scan/build_targets.c

// Notes the targets that a build script names. `code` is without its comments.
void read_script_targets(Arena *arena, const char *script, const char *code, BuildProject *project);
// `variable` may be NULL. `known` are the targets that the build tool takes; empty for any.
TargetList *target_list_read(FileCache *files, const char *variable, Dialect dialect, Targets known,
                             const BuildProject *project);
