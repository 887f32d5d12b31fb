// The tools that nvcc, CMake and torch's extension builder take, each found as that builder finds
// it.
#pragma once

#include "plan/places.h"
#include "scan/build_project.h"

// The entry point of one builder, which stands for it as a package's does.
EntryPoint plan_build(const Places *places, Builder builder, const BuildProject *project);
// What torch.utils.cpp_extension.load() takes. The first is nvcc.
ToolRules torch_load_tools(Arena *arena);
