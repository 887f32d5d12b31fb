// Device code as it is stored in a file.
#pragma once

#include "base/version.h"
#include "model/target.h"

typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD,
    COMPRESSION_LEGACY, // an early scheme that we cannot decode
    COMPRESSION_ZLIB,
} Compression;

// All that decides whether a driver and a GPU accept a piece of code.
typedef struct {
    Target target;
    Compression compression;
    Version ptx_isa; // PTX only
    bool is_damaged; // the payload does not begin as code of its kind does
} CodeForm;

typedef struct {
    CodeForm form;
    bool obfuscated;
    // Of the payload, from the start of the file. In a compressed bundle it is from the start of
    // the plain bundle, and the stored size is the entry's share of the whole.
    uint64_t offset;
    uint64_t stored_size, plain_size;
} Entry;

// The code of one translation unit, for several targets. The driver loads one entry of it.
typedef struct {
    uint64_t offset, size;
    const char *section; // NULL if the file has no sections
    const char *member;  // the object in a static library
    VEC(Entry) entries;
    bool bare;          // a cubin, code object or PTX text with nothing around it
    bool relocatable;   // an input of a device link
    bool device_linked; // the output of one
} Container;

// Containers that hold the same forms, and so load or fail together. Rules judge these.
typedef struct {
    VEC(CodeForm) forms;
    VEC(const Container *) containers;
    Version toolkit; // of a sample cubin
} CodeSet;

typedef VEC(CodeSet) CodeSets;

typedef struct {
    const char *name, *mangled_name;
    Targets targets;
} Kernel;

typedef VEC(Kernel) Kernels;

const char *compression_name(Compression compression);
// 0 for one with no entries.
Vendors container_vendor(const Container *container);
Vendor code_set_vendor(const CodeSet *set);
Targets container_targets(Arena *arena, const Container *container);
// Only `a` or `f` targets: the author chose the GPUs.
bool is_for_chosen_gpus(const CodeSet *set);
