// A package's facts: all that a check reads from its files, without their bytes.
#pragma once

#include "base/error.h"
#include "model/archive_info.h"
#include "model/compiler.h"
#include "model/links.h"
#include "model/outline.h"

// A long list of strings. The catalogue keeps it packed until catalogue_words() is called.
typedef struct {
    Strings items;
    uint32_t part; // the catalogue's part that has the list; 0 if `items` has it
} Words;

// Containers that differ only in their places and sizes. The sizes are those of all together.
typedef struct {
    Container like;
    uint32_t count;
    uint32_t set; // the number of their code set, from 1; 0 if they are in none
} ContainerGroup;

typedef struct {
    CodeSet set; // without its containers
    bool has_kernels;
    Words kernels; // the first names, as a finding would list them
} SavedSet;

typedef struct {
    Binary facts; // without its containers and sets, or anything that depends on where it lies
    VEC(ContainerGroup) groups;
    VEC(SavedSet) sets;
} SavedBinary;

// What the dynamic loader reads. A symbol is its name, a space and its entry in .gnu.version.
typedef struct {
    const Error *error;         // why it would not load
    const Error *symbols_error; // a fault that shows only when its symbols are read
    Cpu cpu;
    BinaryKind kind;
    bool is_foreign, names_gpu_library, has_fatbin, is_driver_stub;
    Links links;
    VersionNeeds version_needs;
    Strings versions; // the symbol versions that it defines, by index; "" where there is none
    Words exports, imports;
    Words optional_imports; // weak, or used by no relocation
    Words common_exports;   // only in the catalogue: the exports that its other wheels import
} SavedElf;

typedef struct {
    const char *text;
    Version version; // the digits after `text` in the file's data
} MarkedVersion;

typedef struct SavedFile {
    const char *name;
    const char *link, *hard_link; // the target, if it is one of these
    bool is_folder;
    uint64_t size;
    const char *text; // only of records, which are read as text

    const Error *error; // why a file that looks like a binary could not be read
    const SavedBinary *binary;
    const SavedElf *elf;
    const Compiler *compiler;
    VEC(MarkedVersion) marked_versions;
    const struct SavedPackage *package; // if the file is a wheel, conda package or facts file
    const Outline *python;
    const char *packed_python; // the catalogue's JSON for `python`, parsed on demand
} SavedFile;

typedef struct SavedPackage {
    const char *file_name;
    ArchiveKind kind; // ARCHIVE_KIND_NONE: a folder, or one loose file
    bool is_folder;
    const char *sha256; // NULL for a folder
    uint64_t size;
    VEC(SavedFile) files;
} SavedPackage;

// write.c

// JSON, with a line for each file of the package.
const char *facts_text(Arena *arena, const SavedPackage *package);
