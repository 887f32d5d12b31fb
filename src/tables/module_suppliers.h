// Which well-known distribution on PyPI holds a Python module.
#pragma once

#include "base/text.h"

// For a dotted module name. NULL if the table does not have it: a module's own name must not be
// installed in that case, since anyone may have registered it.
const char *module_supplier(Arena *arena, const char *module);
