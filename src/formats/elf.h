// 64-bit little-endian ELF: headers, sections and symbol tables. Host files and cubins alike.
#pragma once

#include <elf.h>

#include "io/source.h"

enum { ELF_MAX_TABLE_BYTES = 512 << 20 }; // of names, or of symbols

enum { ELF_PAGE_BYTES = 4096 }; // the smallest page size of any supported machine

typedef struct {
    const char *name;
    Elf64_Shdr header;
    Source bytes;
} ElfSection;

typedef struct {
    Source source;
    Elf64_Ehdr header;
    VEC(ElfSection) sections;
    VEC(Elf64_Phdr) segments;
    uint64_t extent; // where the last thing that a header names ends
} Elf;

// A part of the file that is loaded.
typedef struct {
    const char *section; // NULL in a file with no section headers
    Source bytes;
} ElfRegion;

typedef VEC(ElfRegion) ElfRegions;

typedef struct {
    const char *chars;
    uint64_t size;
} ElfStrings;

typedef struct {
    const Elf64_Sym *items;
    size_t count;
    ElfStrings names;
} ElfSymbols;

// Fails if any header names bytes beyond the end, which is how a cut-short file shows.
const Error *elf_open(Arena *arena, Source source, Elf *elf);

const ElfSection *elf_section_named(const Elf *elf, const char *name);
const ElfSection *elf_section_of_type(const Elf *elf, uint32_t type);
const Elf64_Phdr *elf_segment_of_type(const Elf *elf, uint32_t type);
Source elf_segment_bytes(const Elf *elf, const Elf64_Phdr *segment);
// From a load address to the end of its segment. Empty if the file holds nothing for it.
Source elf_bytes_at(const Elf *elf, uint64_t address);
ElfRegions elf_code_regions(Arena *arena, const Elf *elf);
// With no section headers this includes the code too, since linkers may put constants beside it.
ElfRegions elf_data_regions(Arena *arena, const Elf *elf);

// Empty if they cannot be read.
ElfStrings elf_load_strings(Arena *arena, Source bytes);
// "" for an offset outside the table.
const char *elf_string(ElfStrings strings, uint64_t offset);
// Names may share bytes, so a small table can stand for endless text. This adds a name's length to
// `total`, and is false once that is far more than a linker's sharing explains.
bool elf_name_fits(ElfStrings strings, uint64_t offset, uint64_t *total);
bool elf_symbol_names_fit(const ElfSymbols *symbols);
const Error *elf_names_overlap(Arena *arena);
// The contents of .symtab; empty if there is none, or it is past a limit.
ElfSymbols elf_static_symbols(Arena *arena, const Elf *elf);
// The description in the first note of this type, or an empty source.
Source elf_note(Source notes, uint32_t type);

// elf_loadable.c: the faults in a host file's headers for which glibc refuses it, or crashes while
// mapping it.

// What the checks need of the dynamic tags. An address is 0 if its tag is absent.
typedef struct {
    bool has_tags, is_program;
    uint64_t init;      // DT_INIT
    uint64_t plt_table; // DT_PLTGOT, if there are relocations to write into it
} ElfStartup;

// Objects, and files for a GPU, are never loaded by glibc and so pass.
const Error *elf_check_layout(Arena *arena, const Elf *elf);
const Error *elf_check_startup(Arena *arena, const Elf *elf, ElfStartup startup);
