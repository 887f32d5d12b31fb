// Where glibc's loader looks for a library, in its order:
//
//   1. Among the loaded libraries, by soname or name.
//   2. Unless the asking file has a RUNPATH: its RPATH, that of each file that led to it, and the
//      program's. A file that is opened at run time inherits none but the program's.
//   3. LD_LIBRARY_PATH.
//   4. The asking file's own RUNPATH.
//   5. ld.so.cache, and then the system's folders.
//
// $ORIGIN is the folder where a library was found, with links not followed. A file for another CPU
// is passed over.
#pragma once

#include "model/load.h"
#include "model/profile.h"
#include "profiles/profiles.h"
#include "scan/file_cache.h"
#include "scan/lookup.h"

// What the searched folders hold, so that a search costs the same however many there are.
typedef struct {
    Arena *arena;
    const FileCache *files;
    Cpu cpu;
    Map levels;  // a folder -> Strings
    Map indexes; // the address of a list of folders -> Map from a name to Strings
} FolderIndex;

// Which files export a name, for scopes too large to search file by file.
typedef struct {
    Map providers;    // a name -> Provider
    Map indexed;      // the paths of the files that are in it
    Map imports_left; // a file with those that it needs -> the symbols that must come from others
} SymbolIndex;

// One system's loader.
typedef struct {
    Arena *arena; // holds its processes; a copy of the loader may use a scratch arena
    FileCache *files;
    Cpu cpu;
    const char *library_path; // LD_LIBRARY_PATH; may be NULL
    Map cache;                // name -> path, from ld.so.cache
    Strings system_folders;
    bool checks_symbols;      // if false, only each file's headers are read
    const Profiles *profiles; // may be NULL
    Unknowns unknowns;
    bool leaves_out_dependencies; // other packages' libraries are unknown, even if they are found
    Map held;                     // the names of the input's own libraries, which are never unknown
    FolderIndex *index;
    SymbolIndex *symbols;
    struct {
        const char *text;
        Strings folders;
    } split; // `library_path`, when it was last used
} Loader;

// Takes LD_LIBRARY_PATH from the cache's host. Does not check symbols until that is set.
Loader loader_create(FileCache *files, Cpu cpu);
// Whether a soname is that of glibc's loader, which is in every process from its start.
bool is_loader_name(const char *soname);
// The entries of a search path. An empty one means the current folder.
Strings split_search_path(Arena *arena, const char *path, const char *separators);

typedef struct {
    LoadedFile place;              // name, path, via and folder
    CachedFile *file;              // NULL if there is none; it may be damaged
    const CachedFile *passed_over; // a copy for another CPU
    const char *helper;            // a function that the user must call for it to be found
} Found;

// `asker` and `program` may be NULL. An asker that was opened at run time inherits no RPATH.
Found loader_search(Loader *loader, const char *name, const LoadedFile *asker,
                    const LoadedFile *program);
// Tries only these folders, which must stay as they are for as long as the loader is used.
Found loader_search_folders(Loader *loader, const char *name, const Strings *folders, Via via);

// unknowns.c

// Whether a library may be there although no search finds it.
bool may_lie_elsewhere(const Loader *loader, const char *name);
// Whether a search must answer "unknown". `asker` may be NULL.
bool is_search_undecided(const Loader *loader, const Found *found, const LoadedFile *asker);
// Whether a library that is unknown may give `file` a symbol that names no version.
bool may_come_from_unknown(const Loader *loader, const LoadedFile *file, const char *symbol);

// folder_index.c

// The folders in `folder`/glibc-hwcaps that the loader knows for this CPU.
const Strings *capability_folders(FolderIndex *index, const char *folder);
// `folders` in order, without some that are known to lack `name`. The index is keyed by the list's
// address, so the list must not change while the index is used.
Strings folders_to_try(FolderIndex *index, const Strings *folders, const char *name);
