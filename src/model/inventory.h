// Everything that was found under one input path.
#pragma once

#include "base/error.h"
#include "model/archive_info.h"
#include "model/conflict.h"
#include "model/import_fault.h"
#include "model/load.h"
#include "model/tool.h"

// A file in a folder that may matter, and could not be read.
typedef struct {
    const char *path, *name;
    const Error *error;
    bool is_dangling_link;
    bool is_unused; // nothing that is judged would load the file
    bool is_folder;
    bool is_packed, is_image; // an archive or image, opened only if the user names it
    bool is_package;          // a wheel, conda package or facts file, judged with its folder
    bool is_unsaved;          // a package that older facts list without its contents
} UnreadFile;

typedef VEC(UnreadFile) UnreadFiles;

// One of several builds of a file. At run time one label of each group is chosen.
typedef struct {
    const char *group; // NULL for a file that has no alternatives
    const char *label;
    Version cuda; // that the label names, if it names one
} Variant;

// One file that the planner wants loaded and judged, and what is lost if that fails.
typedef struct {
    const Binary *binary;
    const Package *package; // whose verdict the file counts towards; may be NULL
    bool uses_gpu;
    Need need;
    Variant variant;
    bool is_whole_package; // the request stands for the package itself, and has no real file
    bool is_inherited;     // the file belongs to another package, which this package imports
    bool is_dependency;    // the package does not count, so its faults are only warnings
    // An application imports the package for one feature, so only its total failure counts.
    bool is_needed_later;

    const char *path; // to open, or a library's name; NULL if nothing is opened
    // The step of the import that opens the file, or NULL if the file is opened after the import.
    const struct Action *action;
    // The file's place in the load order is not known, so a failed load is tried again at the end.
    bool may_come_later;
    bool is_caught;    // the Python that loads the file swallows a failure
    bool is_lazy;      // only a function imports the file
    bool is_secondary; // only a top-level package beside the main one loads the file

    bool is_optional; // the package uses the file only on the GPUs that it fits
    // If no file with kernels is sure to load, one of those marked `holds_kernels` is the main
    // file. It becomes essential on a GPU where all the others fail.
    bool holds_kernels, is_main;
    bool may_fail_to_load; // the package expects a failure, and uses the GPU in other ways too

    const FileRule *rule; // from the package's profile, which then decides `need`; may be NULL
    const char *feature;  // that needs the file; may be NULL
    const char *named_at; // the Python line that loads the file, as "demo/ops.py:12"; may be NULL
    const char *loaded_by_import;   // the module whose import is sure to load the file; may be NULL
    const char *for_another_python; // the file that is there in place of an absent module
    const struct RecordedLoad *observed; // set if a run opened the file, or tried to
} Request;

typedef VEC(Request) Requests;

// The result of one request. The lists are empty unless the loader has been followed.
typedef struct {
    const Request *request;
    LoadedFiles roots;  // the files that are opened directly, in order
    LoadedFiles loaded; // the roots, and every library that they bring or rely on
    LoadFaults faults;
    Conflicts conflicts;
    const Conflict *built_for; // the conflict that would explain the faults; may be NULL
    ToolUses tools;
} EntryPoint;

typedef VEC(EntryPoint) EntryPoints;
typedef VEC(const Package *) Packages;

typedef struct {
    const Package *package;
    const char *name; // as `import` takes it
} TopModule;

typedef VEC(TopModule) TopModules;

// Software that counts, and reaches a GPU through neither CUDA nor ROCm.
typedef struct {
    const char *title;      // "Vulkan"; NULL if there is no such software
    const Package *package; // may be NULL
    const char *place;      // the file or Python line that links or opens the API's library
} OtherGpuApi;

typedef struct {
    const char *input;
    const struct World *world; // valid, for an archive, only as long as its spool
    // What was read of an environment, for a prediction of a fork of its world. May be NULL.
    const struct FileCache *files;
    const struct ModuleFinder *modules;
    bool is_folder;
    bool is_environment;
    bool is_isolated; // the machine has no CUDA but what the input brings
    // Set for `check --build`. The entry points are then build tools, and `top` is their
    // environment or NULL.
    bool is_build;
    const char *cuda_source; // a file that is not built yet; sought only if nothing uses a GPU
    // The input is an image or a root, so a library that is absent here is absent at run time.
    bool is_whole_system;
    ArchiveInfo archive_info;
    // Where the files are, as an outer path, for scan/inventory.h. The host is NULL for the disk.
    const struct Host *host;
    const char *top;
    VEC(Binary *) binaries;
    EntryPoints entry_points;
    ImportFaults import_faults;
    UnreadFiles unread;
    UnreadFiles packed;        // archives in a folder on disk, for world/packed_files.c
    const Error *failure;      // an I/O error during the scan, which voids all the rest
    Requirements dll_searches; // DLLs that only Windows' own search could find

    Strings asked_for;       // the names of the packages to judge; empty for all
    Packages packages;       // all that are installed
    TopModules top_modules;  // of the asked-for packages, and of the frameworks that count
    const char *interpreter; // may be NULL
    OtherGpuApi other_api;
    Packages opened_packages; // those whose files a run opened
    Packages cpu_builds;      // the judged packages that are CPU-only builds
    // Libraries that must load, and that the input expects the target system to have.
    Strings unknown_gpu_libraries, unknown_system_libraries;
    VEC(const Profile *) frameworks; // all that have a profile, installed or not
    Installer installer;
    Version glibc; // of the input's system, if the loader has been followed
} Inventory;

// Adds an entry point with no results for each request.
void add_unloaded_entries(Arena *arena, const Requests *requests, EntryPoints *entries);
// Points the entry at a copy of its request, which the caller may change. The plan keeps its own.
Request *derive_request(Arena *arena, EntryPoint *entry);
// Adds everything of `part` but its list of binaries.
void inventory_absorb(Arena *arena, Inventory *whole, const Inventory *part);
bool inventory_uses_gpu(const Inventory *inventory);
// Whether the inventory has GPU files, and all are for Windows.
bool is_for_windows(const Inventory *inventory);
// The GPU vendors of an entry's file or, failing that, of the libraries that it loads. 0 if none
// shows one. `witness` is set to the file that shows the vendor.
Vendors entry_vendors(const EntryPoint *entry, const Binary **witness);
Vendors inventory_vendors(const Inventory *inventory);
// The libraries that the binaries link and that the inventory lacks, sorted, with no suppliers.
Requirements inventory_needs(Arena *arena, const Inventory *inventory);

typedef struct {
    Target target;
    uint64_t bytes; // as stored
} TargetSize;

typedef VEC(TargetSize) TargetSizes;

// For every file that was read. In an environment that was only judged, for the files that load.
TargetSizes inventory_code_sizes(Arena *arena, const Inventory *inventory);
