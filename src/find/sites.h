// Installs as clusters keep them: the variables that modules set, and NVIDIA's HPC SDK.
#pragma once

#include "find/finder.h"
#include "find/steps.h"
#include "io/host.h"

typedef struct {
    const char *name;
    ComponentSet components; // those that its name mentions; 0 if none
} ModuleVariable;

typedef VEC(ModuleVariable) ModuleVariables;

// Each EBROOT* and *_ROOT that is set, and each *_HOME that names a component. Sorted by name.
ModuleVariables module_variables(Arena *arena, const Host *host);
// The other prefixes of the HPC SDK that `prefix` is, holds, or is a toolkit of. Usually none.
Strings hpc_sdk_prefixes(Finder *finder, const char *prefix);
// The toolkit of the HPC SDK that a prefix of its libraries goes with, or NULL.
const char *hpc_sdk_toolkit(Finder *finder, const char *prefix);
// Whether a folder has a name that Spack, EasyBuild or the HPC SDK gives to a component.
bool is_named_for_component(const char *path);
