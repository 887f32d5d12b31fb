// Which of NVIDIA's libraries a file is, and its version, without running it.
#pragma once

#include "formats/elf_dynamic.h"
#include "model/binary.h"

// Needs the binary's path, soname and CPU. `elf` and `dynamic` are NULL for a static library.
LibraryIdentity identify_library(Arena *arena, const Binary *binary, const Elf *elf,
                                 const ElfDynamic *dynamic);
// The version of the CUDA runtime whose code is in this file.
Version cudart_version(Arena *arena, const Elf *elf);
// The digits after a text in the data of an ELF file.
Version text_version(Arena *arena, const Elf *elf, const char *clue);
Cpu elf_cpu(const Elf *elf);
