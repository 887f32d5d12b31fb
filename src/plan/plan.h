// What to load for an input, in which order, and what is lost with each file.
#pragma once

#include "model/import_fault.h"
#include "plan/actions.h"

typedef VEC(const InstalledFramework *) FrameworkList;

typedef struct {
    EntryPoint entry; // without what the loader fills in
    const char *path; // or a library's name
    // The action that opens the file, or NULL if the file is opened after the import.
    const Action *action;
    // The file's place in the load order is not known, so a failed load is tried again at the end.
    bool may_come_later;
    bool is_caught;    // the Python that loads it swallows a failure
    bool is_lazy;      // only some function imports it
    bool is_secondary; // only a top-level package beside the main one loads it
    bool is_settled;   // its package's profile gives its need
} PlannedEntry;

typedef VEC(PlannedEntry) PlannedEntries;

// One process: the import of a package, and then each file that it may open.
typedef struct {
    const Package *package;        // may be NULL
    bool is_dependency;            // its faults are only warnings for the whole
    bool is_needed_later;          // as in EntryPoint
    FrameworkList before;          // imported first
    FrameworkList inherited;       // the import fails with these
    const InstalledFramework *own; // if the package is a framework
    const char *program;           // that does the loading, if a run shows; else the interpreter
    Actions actions;
    PlannedEntries entries;
    struct LaterLoads *later; // for a second try; may be NULL
} PlannedImport;

typedef struct {
    Arena *arena;
    const char *interpreter; // may be NULL
    InstalledFrameworks frameworks;
    Strings wheel_folders;    // of the vendors' wheels
    Strings library_folders;  // every folder of the input that holds a library
    Strings fallback_folders; // where any library that the loader misses is taken from
    bool has_programs;        // beside libraries, in a plain folder
    TopModules top_modules;
    VEC(PlannedImport) imports;
    ImportFaults import_faults; // of the packages that count
    EntryPoints unloaded;       // files that are judged as they are, such as cubins and DLLs
} Plan;

static inline bool must_load_one(const PlannedEntry *planned)
{
    return planned->action && (planned->action->is_one_of || planned->action->is_last_resort);
}

// A program that is named like a library will be opened as one.
static inline bool entry_is_program(const PlannedEntry *planned)
{
    return planned->entry.binary->kind == BINARY_PROGRAM && !planned->action &&
           !(planned->path && str_ends(planned->path, ".so"));
}
