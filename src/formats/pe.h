// Windows' programs and DLLs: 64-bit PE files. Section names are cut to eight bytes, so device code
// is in .nv_fatb, __nv_rel and .hip_fat. The wrappers are in .nvFatBi, and their pointers are
// absolute.
#pragma once

#include "io/source.h"
#include "model/binary.h"

typedef struct {
    char name[9]; // linkers cut it to eight bytes
    uint32_t address;
    bool is_code, is_data;
    Source bytes;
} PeSection;

typedef enum {
    PE_EXPORTS = 0,
    PE_IMPORTS = 1,
    PE_RESOURCES = 2,
    PE_DELAYED_IMPORTS = 13,
    PE_TABLE_COUNT = 16,
} PeTable;

typedef struct {
    Source source;
    Cpu cpu;
    bool is_dll;
    uint64_t base;                   // pointers are this plus an address
    uint32_t tables[PE_TABLE_COUNT]; // their addresses; 0 for those that it lacks
    VEC(PeSection) sections;
} Pe;

// Fails if a header names bytes beyond the end, which is how a cut-short file shows.
const Error *pe_open(Arena *arena, Source source, Pe *pe);
const PeSection *pe_section_named(const Pe *pe, const char *name);
// From an address to the end of its section. Empty if the file holds nothing for it.
Source pe_bytes_at(const Pe *pe, uint64_t address);
