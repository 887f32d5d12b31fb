// Looks symbols up in a shared library as glibc does, in the file's own hash table.
#pragma once

#include "base/map.h"
#include "formats/elf_dynamic.h"

typedef struct {
    Symbols symbols;
    ElfDynamic dynamic;
    struct {
        uint32_t bucket_count, first_hashed;
        const uint32_t *buckets, *chains;
    } hash;
    struct {
        uint32_t word_count, shift;
        const uint64_t *words; // NULL if there is none
    } bloom;
    Map by_name; // name -> Namesake, for the few files that have no usable GNU hash table
} ElfExports;

const Error *elf_exports_read(Arena *arena, const Elf *elf, ElfExports *exports);
// The symbol's entry in .gnu.version.
unsigned elf_version_mark(const ElfDynamic *dynamic, const Elf64_Sym *symbol);
// For each symbol, whether a relocation uses it. The loader looks up no others.
const bool *elf_relocated_symbols(Arena *arena, const Elf *elf, const ElfDynamic *dynamic);
