// Which well-known distribution on PyPI holds a Python module, and its builds for each CUDA.
#pragma once

#include "base/text.h"

// For a dotted module name. NULL if the table does not have it: a module's own name must not be
// installed in that case, since anyone may have registered it.
const char *module_supplier(Arena *arena, const char *module);
// For a package whose builds for each CUDA major have other names and own the same files: the
// major of this one, or 0; and the name of the one for `major`, or NULL.
unsigned cuda_of_build(Arena *arena, const char *name);
const char *build_for_cuda(Arena *arena, const char *name, unsigned major);
