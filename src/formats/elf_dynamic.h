// What the dynamic loader reads in an ELF file. Like the loader, this needs no section headers.
#pragma once

#include "formats/elf.h"
#include "model/links.h"

typedef struct {
    VEC(const Elf64_Dyn) tags;
    const char *soname, *rpath, *runpath;
    Strings needed;
    ElfSymbols symbols;
    const uint16_t *symbol_versions; // NULL, or one index for each symbol
    VersionNeeds version_needs;
} ElfDynamic;

// All empty for a file that is not linked dynamically. Headers that glibc refuses are an error.
const Error *elf_dynamic_read(Arena *arena, const Elf *elf, ElfDynamic *dynamic);

// Only the tags and the names that they hold, which is quick however many symbols there are.
const Error *elf_dynamic_read_links(Arena *arena, const Elf *elf, ElfDynamic *dynamic);

bool elf_is_program(const Elf *elf, const ElfDynamic *dynamic);
// From the address in a tag to the end of its segment. Empty if the tag is absent.
Source elf_dynamic_table(const Elf *elf, const ElfDynamic *dynamic, int64_t tag);
// 0 if the tag is absent.
uint64_t elf_dynamic_tag(const ElfDynamic *dynamic, int64_t tag);
bool elf_symbol_is_versioned(const ElfDynamic *dynamic, const Elf64_Sym *symbol);
// The code of an exported function, or an empty source.
Source elf_function_bytes(const Elf *elf, const ElfDynamic *dynamic, const char *name);
// Reads a table of relocations a batch at a time.
typedef struct {
    Source rest;
    Elf64_Rela batch[256];
    size_t next, count;
} ElfRelocations;

ElfRelocations elf_relocations(const Elf *elf, const ElfDynamic *dynamic, int64_t table_tag,
                               int64_t size_tag);
// NULL at the end.
const Elf64_Rela *elf_next_relocation(ElfRelocations *relocations);
// The address that a pointer into this same file holds once the file is loaded at 0.
uint64_t elf_pointer_at(const Elf *elf, const ElfDynamic *dynamic, uint64_t address);
