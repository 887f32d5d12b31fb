// What a loader reads of a file, whether that came from its bytes or from saved facts.
#pragma once

#include <stdint.h>

#include "base/text.h"

// "This file needs version `name` of library `file`."
typedef struct {
    const char *file, *name;
    uint16_t index; // by which its symbols refer to it
    bool weak;
} VersionNeed;

typedef VEC(VersionNeed) VersionNeeds;

typedef struct {
    const char *soname, *rpath, *runpath;
    Strings needed;
    uint64_t flags, flags_1; // DT_FLAGS and DT_FLAGS_1
} Links;

// A symbol that a file takes from another.
typedef struct {
    const char *name;
    const VersionNeed *version; // NULL if any will do
    uint32_t hash;
    uint32_t place; // in the file's own table
    bool is_weak;
} Import;

// A file's imports, and the means to ask for its exports. Each reader keeps those in its own way.
typedef struct Symbols {
    VEC(Import) imports;
    VersionNeeds version_needs;
    Strings versions; // that it defines, by index; NULL where there is none
    bool (*exports)(const struct Symbols *symbols, const Import *import);
    // May be NULL. For exports that are costly to unpack, and that `exports` therefore leaves out.
    bool (*exports_rarely)(const struct Symbols *symbols, const Import *import);
    bool imports_nothing_rare; // `exports_rarely` need not be asked about these imports
    Strings (*export_names)(Arena *arena, const struct Symbols *symbols);
} Symbols;

bool links_bind_at_once(const Links *links);
bool links_shun_system_folders(const Links *links);
bool links_mark_a_program(const Links *links);

// GNU's hash function, of the first `length` bytes.
uint32_t symbol_hash(const char *name, size_t length);
// `mark` is a symbol's entry in .gnu.version.
Import import_of(const Symbols *symbols, const char *name, unsigned mark);
// Whether an export of the right name, with that mark, has a version that glibc would accept.
bool export_suits(const Symbols *symbols, unsigned mark, const Import *import);
// A library with no versions at all passes, with only a warning from the loader.
bool symbols_have_version(const Symbols *symbols, const char *version);
// `symbols` may be NULL.
bool symbols_import(const Symbols *symbols, const char *name);
