// Where a file's facts come from: its bytes, or a facts file. Each origin has one reader, and both
// readers fill the same records, so no code above this folder can tell them apart.
#pragma once

#include "facts/saved.h"
#include "io/host.h"

struct CachedFile;

typedef struct {
    const Error *(*read_links)(Arena *arena, struct CachedFile *file);
    // An error's message does not name the file.
    const Error *(*read_binary)(Arena *arena, bool may_be_ptx, Binary *binary);
    // Also reads the binary, unless the file has been surveyed.
    const Error *(*read_symbols)(Arena *arena, struct CachedFile *file);
    bool (*is_looked_up)(Arena *arena, struct CachedFile *file, const Import *import);
    const Compiler *(*read_compiler)(Arena *arena, const Binary *binary); // NULL if it is none
    bool (*is_driver_stub)(Arena *arena, const Binary *binary);
    Version (*version_after_text)(Arena *arena, const Binary *binary, const char *text);
    bool (*has_kernels)(Arena *arena, const Binary *binary, const CodeSet *set);
    void (*name_kernels)(Arena *arena, const Binary *binary, const CodeSet *set, size_t most,
                         Strings *names);
} FactReader;

typedef struct Origin {
    const FactReader *reader;
    const Host *host;       // NULL for the disk
    const SavedFile *saved; // only for the reader of saved facts
} Origin;

extern const FactReader bytes_reader, saved_reader;

// By an outer path. `host` may be NULL.
const Origin *origin_of_file(Arena *arena, const Host *host, const char *path);
// As outer_open().
const Error *binary_open(Arena *arena, Arena *owner, const Binary *binary, Source *bytes);

static inline const FactReader *reader_of(const Binary *binary)
{
    return binary->origin ? binary->origin->reader : &bytes_reader;
}

// The host that has the binary and the files beside it.
static inline const Host *host_of(const Binary *binary)
{
    return binary->origin ? binary->origin->host : NULL;
}
