// The ELF files of one system, each read once, and only as deeply as someone asks.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "model/binary.h"
#include "model/compiler.h"
#include "model/links.h"

typedef struct CachedFile {
    Binary binary; // its path, name, package, kind, CPU and soname at once; the rest when scanned
    const char *inner_path;
    const Error *error; // why the file cannot be loaded or scanned
    bool is_foreign;    // an ELF file for a CPU that gpuvet does not read
    Links links;
    const char *interpreter; // PT_INTERP, if it is absolute
    bool is_executable;      // so that the loader refuses it as a library
    bool has_fatbin;         // in a section of its own
    bool damaged_file_names_gpu_library;

    bool is_scanned;
    bool is_adopted;                // `binary` is complete, so only the symbols are left to read
    const Symbols *symbols;         // set by the scan, unless there is an error
    const Symbols *earlier_symbols; // of the same file in the earlier cache; may be NULL
    const bool *relocated;          // set by file_cache_is_looked_up()
    const Compiler *compiler;       // set by file_cache_compiler()
} CachedFile;

typedef VEC(CachedFile *) CachedFiles;

typedef struct FileCache {
    Arena *arena;
    const struct Host *host;
    Map by_path, by_identity;
    const struct FileCache *earlier; // whose symbols may be reused; may be NULL
    Map future_links; // a path -> its target, for links that are made as Python starts
    bool is_isolated; // CUDA's files outside `own_folders` are absent, but for the driver's
    Strings own_folders;
    // Gives a file that is met for the first time its shown name and its package. May be NULL.
    void (*label)(void *context, const char *inner_path, Binary *binary);
    void *label_context;
} FileCache;

// Whether a file is to be taken as absent, since the cache is isolated.
bool file_cache_leaves_out(const FileCache *cache, const char *inner_path);
// NULL if there is no regular file. Every name of one file gives the same pointer.
CachedFile *file_cache_get(FileCache *cache, const char *inner_path);
// The same, taking over the facts of a file that has been read already.
CachedFile *file_cache_adopt(FileCache *cache, const char *inner_path, const Binary *binary);
// Reads the file's device code, version and symbols, once.
void file_cache_scan(FileCache *cache, CachedFile *file);
// The same for many, on all cores.
void file_cache_scan_all(FileCache *cache, const CachedFiles *files);
// The same, while this thread runs a task that may use the cache. The task sees none of the
// results, so its outcome does not depend on timing.
void file_cache_scan_beside(FileCache *cache, const CachedFiles *files, void (*task)(void *),
                            void *context);
// Scans the files, but does not keep their symbols.
void file_cache_survey_all(FileCache *cache, const CachedFiles *files);
// Whether the loader must find one of a scanned file's imports: a relocation uses it, and it is not
// weak.
bool file_cache_is_looked_up(FileCache *cache, CachedFile *file, const Import *import);
// Whether the file's content is that of the toolkit's stub libcuda.
bool file_cache_is_driver_stub(FileCache *cache, const CachedFile *file);
// The digits after a text in the data of an ELF file.
Version binary_version_after(Arena *arena, const Binary *binary, const char *text);
// Saved facts tell the compiler only of a file with such a name: ptxas, nvcc, libnvrtc and so on.
bool is_named_like_a_compiler(const char *path);
// Never NULL. The kind is COMPILER_NONE for another program, a script, or what cannot be read.
const Compiler *file_cache_compiler(FileCache *cache, CachedFile *file);

// Every Binary that the cache gives out is the start of a CachedFile.
static inline CachedFile *cached_file_of(const Binary *binary)
{
    return (CachedFile *)binary;
}
