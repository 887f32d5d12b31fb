// What to load for an input, and in what company.
#pragma once

#include "loader/process.h"
#include "loader/python_text.h"
#include "scan/build_record.h"

// One bit for each of the plan's frameworks.
typedef uint32_t FrameworkSet;

typedef struct {
    EntryPoint entry; // without what the loader fills in
    const char *path; // NULL if importing the frameworks is all there is to it
    Need need;
    FrameworkSet imports;          // before it is opened
    const PythonText *python_text; // its package's top Python files; may be NULL
} PlannedEntry;

static inline bool entry_is_program(const PlannedEntry *planned)
{
    return planned->path && planned->entry.binary->kind == BINARY_PROGRAM;
}

typedef struct {
    Arena *arena;
    const char *interpreter; // may be NULL
    InstalledFrameworks frameworks;
    Strings wheel_folders;   // of NVIDIA's wheels
    Strings library_folders; // every folder of the input that holds a library
    bool is_plain_folder;    // so its libraries may be taken to find each other
    bool has_programs;       // in that folder
    VEC(PlannedEntry) entries;
} Plan;

// Runs a plan under one loader, and remembers the processes that entries share.
typedef struct {
    const Plan *plan;
    Loader *loader;
    Map imported; // FrameworkSet -> Imported
} Rehearsal;

// One entry on its own.
EntryPoint rehearse_entry(Rehearsal *rehearsal, const PlannedEntry *planned);
// Every entry. One that cannot load alone gets a second try after the rest of its package.
EntryPoints rehearse_plan(const Plan *plan, Loader *loader);
