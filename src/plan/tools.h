// Finds the compilers that packages call on the user's machine, and what those need.
#pragma once

#include "plan/places.h"
#include "plan/python_names.h"
#include "scan/build_project.h"
#include "scan/toolchain.h"

// `entries` hold the NVRTC for a rule that has no places. `call` is for an nvcc among them.
ToolUses find_tools_of(const Places *places, const ToolRules *rules, const EntryPoints *entries,
                       NvccCall call);
// The tools that the package's profile lists. `entries` are the package's own, after loading. With
// `only_its_own`, the tools that it leaves to other packages are not sought.
ToolUses find_tools(const Places *places, const PackageNode *node, const EntryPoints *entries,
                    bool only_its_own);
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
