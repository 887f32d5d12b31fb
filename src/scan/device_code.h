// Finds the device code in a file, and the traces of GPU libraries in its data.
#pragma once

#include "formats/elf_dynamic.h"
#include "model/binary.h"

typedef struct {
    Arena *arena;
    Binary *binary;     // receives the containers
    const char *member; // of a static library, while one is read
    bool has_cudart_marker, names_gpu_library;
    bool registers_with_gomp;
    bool names_drivers_runtime; // the DLL that does the work of CUDA 13's runtime
    uint64_t headers_read;
    Vendors called; // the vendors whose functions the file imports
} CodeScan;

// A section or file that holds nothing but fatbin containers.
const Error *scan_fatbins(CodeScan *scan, const char *section, Source bytes);
// The same for offload bundles.
const Error *scan_bundles(CodeScan *scan, const char *section, Source bytes);
// Ordinary data, which may hold anything. `section` may be NULL.
const Error *scan_data(CodeScan *scan, const char *section, Source bytes);
// Marks the container at the start of `bytes` as the output of a device link.
void scan_mark_linked(CodeScan *scan, Source bytes);
const Error *scan_host_elf(CodeScan *scan, const Elf *elf, const ElfDynamic *dynamic);
// Copies what `container` points at, which may be scratch memory.
void scan_add_container(CodeScan *scan, const char *section, Container container);
// Skips the zeros that pad a section. `step` is the padding to expect, at most 4,096.
Source scan_skip_zeros(Source bytes, size_t step);
// A cubin, code object or PTX text with no container around it.
void scan_add_bare(CodeScan *scan, const char *section, Source bytes, CodeForm form);

// code_sets.c

CodeSets code_sets_of(Arena *arena, const Binary *binary);

// offload.c

// Clang's images. Those for one vendor form one container, of which its runtime loads one.
const Error *scan_offload_images(CodeScan *scan, Source section, bool awaits_link);
// gcc's runtime links all the pieces of PTX together, so the one with the highest target decides.
void mark_gcc_helpers(Binary *binary);

// windows_binary.c

const Error *read_windows_binary(CodeScan *scan, Source file);
