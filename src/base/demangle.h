// C++ names, for display.
#pragma once

#include "base/arena.h"

// A copy of the name as it is, if it is not a C++ one or is too long.
const char *demangle(Arena *arena, const char *name);
