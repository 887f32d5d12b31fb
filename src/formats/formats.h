// The readers of the smaller file formats.
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "base/map.h"
#include "io/source.h"
#include "model/binary.h"
#include "model/package.h"
#include "model/target.h"
#include "tables/build_tools.h"

// file_type.c: tells a file's type from its first bytes.

typedef enum {
    FILE_UNKNOWN,
    FILE_ELF,
    FILE_PE,
    FILE_AR,
    FILE_FATBIN,
    FILE_BUNDLE,
    FILE_PTX,
    FILE_LINKER_SCRIPT,
    FILE_FOREIGN, // may hold GPU code, in a form that we do not read
    FILE_BROKEN,  // nothing, or what a failed download leaves in a binary's place
} FileType;

typedef struct {
    FileType type;
    const char *description; // for PE files and the last three types: "LLVM bitcode"
} FileSignature;

// PTX may begin with a long comment, so it is looked for only if `may_be_ptx`.
FileSignature file_signature(Arena *arena, Source source, bool may_be_ptx);

// ar.c: static libraries, as GNU ar writes them.

typedef struct {
    const char *name;
    Source bytes;
} ArMember;

typedef VEC(ArMember) ArMembers;

// Leaves out the symbol index and the table of long names.
const Error *ar_members(Arena *arena, Source archive, ArMembers *members);

// offload_binary.c: what clang keeps in .llvm.offloading: one device image for each target, each
// with a header.

#define OFFLOAD_SECTION ".llvm.offloading"

typedef struct {
    uint64_t size; // of the whole, with its header
    Source image;
    char arch[64]; // "sm_80", "gfx90a:xnack-"; may be ""
} OffloadBinary;

// Reads the one at the start of `source`. Other versions than 1 are ERROR_UNSUPPORTED.
const Error *offload_binary_read(Arena *arena, Source source, OffloadBinary *binary);

// host_code.c: the constants that host machine code loads, which is where libraries keep their
// versions.
//
// This is pattern matching, not disassembly. It reports some numbers that the code never uses,
// so the caller must check that a value is plausible.

typedef VEC(uint32_t) Constants;

// In the order in which they stand in the function.
Constants host_code_constants(Arena *arena, Cpu cpu, Source function);
// The constants of every function in `code` that does only `*out = CONSTANT; return 0;`.
Constants host_code_stored_constants(Arena *arena, Cpu cpu, Source code);

// ld_cache.c: /etc/ld.so.cache, as ldconfig has written it since glibc 2.2.

typedef struct {
    const char *name, *path;
    Cpu cpu; // CPU_NONE for one that gpuvet does not read
} LdCacheEntry;

typedef VEC(LdCacheEntry) LdCache;

// In the order in which the loader tries them. Empty if the file is not such a cache.
// Copies for newer instruction sets (glibc-hwcaps) are left out; each has a plain twin.
LdCache ld_cache_read(Arena *arena, Source file);

// c_header.c: the numbers that a C header defines.

// Name -> replacement, for the first definition of each macro outside comments and `#if 0`.
// Other conditions are not evaluated, and #include is not followed. Reads at most `most` bytes.
Map c_header_macros(Arena *arena, Source file, size_t most);
// False unless the macro is a number, or names a macro that leads to one.
bool c_header_number(const Map *macros, const char *name, uint32_t *number);

// conda_record.c: one file of conda-meta.

// Fills in the name, version and requirements, and lists the files that `wanted` accepts.
const Error *conda_record_read(Arena *arena, const char *text, bool (*wanted)(const char *path),
                               Package *package, Strings *files);

// arch_list.c: lists of targets, as build tools spell them.

// Adds to `targets`. With DIALECT_ANY, a spelling that tools read differently gets its narrowest
// reading, unless the rest of the list shows whose it is.
const Error *arch_list_parse(Arena *arena, const char *text, Dialect dialect, Targets *targets);

// toml.c: TOML 1.1, read into the values that JSON has.

enum { TOML_MAX_BYTES = 64 << 20 };

// `table` lasts as long as the arena. A date or time becomes a string, as do inf and nan. The keys
// of each table are in the order of their bytes. An error gives the line and the cause.
const Error *toml_parse(Arena *arena, const char *text, size_t length, json_t **table);

// yaml.c: one YAML document, read into the values that JSON has.

enum { YAML_MAX_DEPTH = 32, YAML_MAX_VALUES = 1 << 20 };

// `value` lasts as long as the arena. Every scalar becomes a string, so 3.10 stays "3.10". Aliases
// are refused. An error gives the line and the cause.
const Error *yaml_parse(Arena *arena, const char *text, json_t **value);
