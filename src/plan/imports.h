// Follows a package's Python, as the interpreter would run it, to the native files that it loads.
#pragma once

#include "plan/actions.h"
#include "plan/python_names.h"

// What `import NAME` does, in order.
ImportTrace trace_import(NameResolver *resolver, const PackageNode *node);
// What any of its functions and modules may do later. Nothing in it is certain, or in order.
ImportTrace trace_later_uses(NameResolver *resolver, const PackageNode *node);
