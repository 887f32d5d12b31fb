// What to load for an input, in which order, and what is lost with each file.
#pragma once

#include "model/import_fault.h"
#include "plan/actions.h"

typedef VEC(const InstalledFramework *) FrameworkList;

typedef struct {
    const ImportStep *step;
    const char *name;       // a path, or a soname for the step's opener; NULL if it is not taken
    const char *older_name; // opened instead, if only that is found; may be NULL
    Request request;        // for a feature
} PlannedStep;

typedef VEC(PlannedStep) PlannedSteps;

// A framework's import, for which its profile stands in.
typedef struct {
    const InstalledFramework *installed;
    PlannedSteps steps;    // of the import itself, in order
    PlannedSteps features; // each is tried by itself, after the import
    Strings files;         // that any of the steps name, and that exist
    Request request;       // for the import; it has no binary in a CPU-only build
} FrameworkPlan;

// One process: the import of a package, and then each file that the package may open.
typedef struct {
    const Package *package; // may be NULL

    bool is_dependency, is_needed_later; // as in a Request
    FrameworkList before;                // the frameworks that are imported first
    FrameworkList inherited;             // the frameworks whose failure makes this import fail
    const InstalledFramework *own;       // if the package is a framework
    const char *program;                 // the program of a recorded run; NULL for the interpreter
    Actions actions;
    Requests requests;
    Conflicts conflicts;      // the builds that the package lacks for this environment
    struct LaterLoads *later; // for a second try at the files that fail; may be NULL
} PlannedImport;

typedef struct {
    Arena *arena;
    const char *interpreter; // may be NULL
    VEC(FrameworkPlan) frameworks;
    Strings wheel_folders;    // of the vendors' wheels
    Strings library_folders;  // every folder of the input that holds a library
    Strings fallback_folders; // where any library that the loader misses is taken from
    bool has_programs;        // a plain folder has programs, which may give plug-ins their symbols
    TopModules top_modules;
    OtherGpuApi other_api;
    VEC(PlannedImport) imports;
    ImportFaults import_faults; // of the packages that count
    Requests unloaded;          // files that are judged as they are, such as cubins and DLLs
} Plan;

static inline bool must_load_one(const Request *request)
{
    return request->action && (request->action->is_one_of || request->action->is_last_resort);
}

// A program whose name ends in .so is opened as a library instead.
static inline bool is_run_as_program(const Request *request)
{
    return request->binary->kind == BINARY_PROGRAM && !request->action &&
           !(request->path && str_ends(request->path, ".so"));
}
