// The numbers that a C header defines.
#pragma once

#include "base/map.h"
#include "io/source.h"

// Name -> replacement, for the first definition of each macro outside comments and `#if 0`.
// Other conditions are not evaluated, and #include is not followed. Reads at most `most` bytes.
Map c_header_macros(Arena *arena, Source file, size_t most);
// False unless the macro is a number, or names a macro that leads to one.
bool c_header_number(const Map *macros, const char *name, uint32_t *number);
