// Following imports in order reads one file at a time. This reads them beforehand, on all cores.
#pragma once

#include "plan/python_names.h"

// Reads the outlines of the packages' top-level modules, of the modules that those import, and so
// on, in the packages that may lead to a GPU.
void read_imported_modules(NameResolver *resolver, const PackageNodes *nodes);
// The same for one module that has not been read, and what it is sure to import from any package.
void read_sure_imports(NameResolver *resolver, PythonModule *module);
// These modules, and all that their bodies may import in turn, apart from the standard library.
PythonModules possibly_imported(Arena *arena, NameResolver *resolver, const PythonModules *modules);
