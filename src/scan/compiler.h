// Tells which compiler a file is, and what it compiles for, whatever the file is called.
#pragma once

#include "io/source.h"
#include "model/compiler.h"

// For any other program or library the kind is COMPILER_NONE. It is an error if the file cannot be
// read, or is no ELF file, as a wrapper script is not. Only constant data is searched, and only
// until all is found, which in a compiler is within 9 MB.
const Error *compiler_read(Arena *arena, Source file, Compiler *compiler);
// The CUDA release of any program of the toolkit, such as cicc. Not known if it shows none.
Version compiler_release(Arena *arena, Source file);
