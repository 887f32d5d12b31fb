// What the dynamic loader reads in an ELF file. Like the loader, this needs no section headers.
#pragma once

#include "formats/elf.h"

// "This file needs version `name` of library `file`."
typedef struct {
    const char *file, *name;
    uint16_t index; // by which its symbols refer to it
    bool weak;
} ElfVersionNeed;

typedef struct {
    VEC(const Elf64_Dyn) tags;
    const char *soname;
    Strings needed;
    ElfSymbols symbols;
    const uint16_t *symbol_versions; // NULL, or one index for each symbol
    VEC(ElfVersionNeed) version_needs;
} ElfDynamic;

// All empty for a file that is not linked dynamically.
const Error *elf_dynamic_read(Arena *arena, const Elf *elf, ElfDynamic *dynamic);

// 0 if the tag is absent.
uint64_t elf_dynamic_tag(const ElfDynamic *dynamic, int64_t tag);
bool elf_symbol_is_versioned(const ElfDynamic *dynamic, const Elf64_Sym *symbol);
// The code of an exported function, or an empty source.
Source elf_function_bytes(const Elf *elf, const ElfDynamic *dynamic, const char *name);
// The address that a pointer into this same file holds once the file is loaded at 0.
uint64_t elf_pointer_at(const Elf *elf, const ElfDynamic *dynamic, uint64_t address);
