// Reads the facts of one file.
#pragma once

#include "formats/elf_dynamic.h"
#include "model/binary.h"

// `binary` comes with its path and name set. An error's message does not name the file.
// `may_be_ptx` costs a larger first read, so a folder's files are not all asked.
const Error *binary_read(Arena *arena, bool may_be_ptx, Binary *binary);
// The same for a host ELF file whose symbols the caller has read already.
const Error *binary_read_opened(Arena *arena, const Elf *elf, const ElfDynamic *dynamic,
                                Binary *binary);
BinaryKind host_elf_kind(const Elf *elf, const ElfDynamic *dynamic);
