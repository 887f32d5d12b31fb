// Cubins: ELF files of GPU machine code. docs/formats.md describes the two layouts.
#pragma once

#include "formats/elf.h"
#include "model/code.h"

typedef struct {
    Elf elf;
    Target target;
    Version toolkit;
} Cubin;

bool is_cubin(Source source);
// Reads the cubin at the start of `source`; `elf.extent` tells where it ends.
const Error *cubin_open(Arena *arena, Source source, Cubin *cubin);
// Mangled.
Strings cubin_kernel_names(Arena *arena, const Cubin *cubin);
