// AMD's code objects: ELF files of GPU machine code.
#pragma once

#include "formats/elf.h"
#include "model/target.h"

typedef struct {
    Elf elf;
    Target target;
} CodeObject;

bool is_code_object(Source source);
// Reads the code object at the start of `source`; `elf.extent` tells where it ends.
const Error *code_object_open(Arena *arena, Source source, CodeObject *object);
// Mangled.
Strings code_object_kernel_names(Arena *arena, const CodeObject *object);
