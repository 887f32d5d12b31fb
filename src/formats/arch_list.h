// Lists of targets, as build tools spell them.
#pragma once

#include "base/error.h"
#include "model/target.h"
#include "tables/build_tools.h"

// Adds to `targets`. With DIALECT_ANY, a spelling that tools read differently gets its narrowest
// reading, unless the rest of the list shows whose it is.
const Error *arch_list_parse(Arena *arena, const char *text, Dialect dialect, Targets *targets);
