// Finds the compilers that packages call on the user's machine, and what those need.
#pragma once

#include "loader/search.h"
#include "plan/python_names.h"
#include "scan/build_project.h"
#include "scan/toolchain.h"

// places.c: looks for a tool in the places that a profile lists. schemas/profile.json gives their
// form.

typedef struct {
    const PackageGraph *graph;
    Loader *loader;
    Version cuda;     // of the package that looks; may be not known
    const char *nvcc; // that it has found already; NULL for the one on PATH
} Places;

typedef struct {
    const char *path;     // NULL if it is in none of them
    const char *variable; // that led to it, or that decides and led to nothing
    bool was_sought;      // some place could be tried
} Sought;

Sought seek_in_places(const Places *places, const Strings *list, bool variables_decide);
// The folders of PATH, as it is once the environment is activated.
Strings program_folders(const Environment *environment);
// Whether it lies in /usr or the like, and outside the environment.
bool is_systems_file(const Environment *environment, const char *path);

// tools.c

// `entries` hold the NVRTC for a rule that has no places. `call` is for an nvcc among them.
ToolUses find_tools_of(const Places *places, const ToolRules *rules, const EntryPoints *entries,
                       NvccCall call);
// The tools that the package's profile lists. `entries` are the package's own, after loading. With
// `only_its_own`, the tools that it leaves to other packages are not sought.
ToolUses find_tools(const Places *places, const PackageNode *node, const EntryPoints *entries,
                    bool only_its_own);
// Whether the compiler of optional_compiler_of() is absent, and no other package takes its place.
bool lacks_optional_compiler(const Places *places, const PackageNode *node);
// The NVRTC that a file of this entry calls, if there is one. `has_kernels`: the package has
// kernels of its own, and so can do without compiling.
ToolUses find_nvrtc_use(const Places *places, const EntryPoint *entry, bool has_kernels);

// plan/compiling.c

// If its files show that the package compiles its kernels, adds the tools for that to its profile.
void note_compiling(NameResolver *resolver, PackageNode *node);

// builders.c

// An entry point that stands for one builder, as others stand for packages.
EntryPoint plan_build(const Places *places, Builder builder, const BuildProject *project);
// The tools that torch.utils.cpp_extension.load() needs. The first is nvcc.
ToolRules torch_load_tools(Arena *arena);
