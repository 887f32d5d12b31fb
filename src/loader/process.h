// A process as the loader builds it, with nothing run: which files are in it, and what went wrong.
#pragma once

#include "loader/search.h"

// Folders in which a package's own code finds libraries, and loads them by their paths.
typedef struct Preloads {
    Strings folders;
    bool go_first; // searched before the loader's own folders, and not only after
    bool (*serves)(const void *context, const char *name); // NULL: every library
    const void *context;
    const char *helper; // if set, the preloads happen only after the user calls this function
    const struct Preloads *next;
} Preloads;

typedef struct Process {
    Loader *loader;
    const struct Process *parent;
    const LoadedFile *program; // NULL if it is not known
    Map by_name;               // names, paths and files that were loaded since the fork
    Strings names;             // the keys of `by_name`, in order
    Map made_global;           // the files that joined the global scope since the fork
    LoadedFiles loaded, global_scope;
    size_t indexed_globals; // how many files of `global_scope` are in the loader's index of symbols
    LoadFaults faults;
    const Preloads *preloads; // may be NULL
    bool lacks_libraries;     // missing symbols then follow from that, and are not reported
} Process;

// A point to which a process can be rolled back.
typedef struct {
    size_t names, loaded, global_scope, faults;
    bool lacks_libraries;
} ProcessMark;

// A copy, in which more can be loaded.
Process *process_fork(const Process *parent);
ProcessMark process_mark(const Process *process);
// Unloads what came after the mark, as a dlopen() that fails does. No fork may be in use.
void process_roll_back(Process *process, ProcessMark mark);
// The newest preloads are searched first.
void process_add_preloads(Process *process, Preloads preloads);
// The first file to take a name keeps it. `name` may be NULL.
void process_remember(Process *process, const char *name, const LoadedFile *file);
// Finds a loaded file by its soname, or by a name under which it was asked for.
const LoadedFile *process_loaded(const Process *process, const char *name);
void process_make_global(Process *process, const LoadedFiles *files);
// Whether the file with that name or path is in the global scope.
bool process_has_global(const Process *process, const char *name);
LoadFault *process_fault(Process *process, LoadFault fault);
LoadFaults process_faults_since(const Process *process, size_t first);

// A file and all that it needs, breadth first. Files that it opens at run time are left out.
LoadedFiles load_closure(Arena *arena, const LoadedFile *root);
// Several files and all that they need, including the files that they open at run time.
LoadedFiles whole_closure(Arena *arena, const LoadedFiles *roots);

// symbols.c

// Records a fault for each version and symbol that the `fresh` files lack. With `is_lazy`, a
// missing symbol matters only if it is called.
void bind_symbols(Process *process, const LoadedFiles *fresh, const LoadedFiles *local_scope,
                  Need need, bool is_lazy);
// NULL for a library that has no file to read.
const Symbols *symbols_of(const LoadedFile *file);
