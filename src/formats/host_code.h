// The constants that host machine code loads, which is where libraries keep their versions.
//
// This is pattern matching, not disassembly. It reports some numbers that the code never uses,
// so the caller must check that a value is plausible.
#pragma once

#include "io/source.h"
#include "model/binary.h"

typedef VEC(uint32_t) Constants;

// In the order in which they stand in the function.
Constants host_code_constants(Arena *arena, Cpu cpu, Source function);
// The constants of every function in `code` that does only `*out = CONSTANT; return 0;`.
Constants host_code_stored_constants(Arena *arena, Cpu cpu, Source code);
