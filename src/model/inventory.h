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
    bool is_aside; // nothing that is judged would load it
    bool is_folder;
    bool is_packed, is_image; // it would be opened if it were named itself
    bool is_package;          // or the facts of one, and so it is judged with its folder
} UnreadFile;

typedef VEC(UnreadFile) UnreadFiles;

// Of the labels in one group, one is chosen at run time, with all its files.
typedef struct {
    const char *group; // NULL for a file that has no alternatives
    const char *label;
    Version cuda; // that the label names, if it names one
} Variant;

// A file from which judging starts.
typedef struct {
    const Binary *binary;
    const Package *package; // whose verdict it counts towards; may be NULL
    bool uses_gpu;
    Need need;
    Variant variant;
    bool is_optional;     // its package uses it only on the GPUs that it fits
    const FileRule *rule; // of its package's profile; may be NULL
    const char *feature;  // that needs it, if that is known
    const char *named_at; // the Python that loads it, as "demo/ops.py:12"; may be NULL
    // The module whose import is certain to load it, as its Python proves; may be NULL.
    const char *loaded_by_import;
    bool is_inherited;  // it is another package's, which this one imports
    bool is_dependency; // its package does not count, so its faults are only warnings
    // An application imports its package for one feature, so the package's own features do not
    // count.
    bool is_needed_later;
    // If no file that is sure to load holds the package's kernels, several may. When all the other
    // `holds_kernels` fail, the package cannot do without the main one.
    bool holds_kernels, is_main;
    bool may_fail_to_load; // the package expects that, and uses the GPU in other ways too

    // It stands for the package itself, and has no file.
    bool is_whole_package;
    Conflicts conflicts;
    const Conflict *built_for; // that would explain why it does not load; may be NULL
    ToolUses tools;
    const char *for_another_python; // the file that is there in place of an absent module

    const struct RecordedLoad *observed; // if a run opened it, or tried to

    // Empty unless the loader has been followed.
    LoadedFiles roots;  // what is opened for it, in order
    LoadedFiles loaded; // those, and all that they bring or rely on
    LoadFaults faults;
} EntryPoint;

typedef VEC(EntryPoint) EntryPoints;
typedef VEC(const Package *) Packages;

typedef struct {
    const Package *package;
    const char *name; // as `import` takes it
} TopModule;

typedef VEC(TopModule) TopModules;

typedef struct {
    const char *input;
    const struct World *world; // that it was predicted from; an archive's ends with its spool
    bool is_folder;
    bool is_environment;
    bool is_isolated; // the machine has no CUDA but what the input brings
    bool is_build;    // its entry points are builders, and `top` is their environment, or NULL
    const char *cuda_source; // a file that is not built yet; sought only if nothing uses a GPU
    bool is_whole_system;    // an image or a root, so what it lacks will be lacking where it runs
    ArchiveInfo archive_info;
    // Where its files are, as an outer path, for scan/inventory.h. The host is NULL for the disk.
    const struct Host *host;
    const char *top;
    VEC(Binary *) binaries;
    EntryPoints entry_points;
    ImportFaults import_faults;
    UnreadFiles unread;
    UnreadFiles packed;   // in a folder on disk; only world/packed_files.c heeds them
    const Error *failure; // of the system, as it was read, so that none of this can be believed
    Requirements dll_searches; // that Windows would decide, if dependencies were to be followed

    Strings asked_for;        // the names of the packages to judge; empty for all
    Packages packages;        // all that are installed
    TopModules top_modules;   // of those that were asked for, and of the frameworks that count
    const char *interpreter;  // may be NULL
    Packages opened_packages; // those whose files a run opened
    Packages cpu_frameworks;  // those of them that are CPU-only builds of a framework
    // Libraries that must load, and that an input with no system leaves to one.
    Strings unknown_gpu_libraries, unknown_system_libraries;
    VEC(const Profile *) frameworks; // that are known, whether they are installed or not
    Installer installer;
    Version glibc; // of the system that it is installed on, if the loader has been followed
} Inventory;

// Adds what is judged of `part`, which leaves out its list of binaries.
void inventory_absorb(Arena *arena, Inventory *whole, const Inventory *part);
bool inventory_uses_gpu(const Inventory *inventory);
// Whether its GPU files are all for Windows, and there are some.
bool is_for_windows(const Inventory *inventory);
// Whose GPUs an entry point is for, by itself and by what it brings into the process. 0 if nothing
// shows. `witness` is set to the file that shows it.
Vendors entry_vendors(const EntryPoint *entry, const Binary **witness);
Vendors inventory_vendors(const Inventory *inventory);
// The libraries that its binaries link and that none of them is, sorted, with no suppliers.
Requirements inventory_needs(Arena *arena, const Inventory *inventory);

typedef struct {
    Target target;
    uint64_t bytes; // as stored
} TargetSize;

typedef VEC(TargetSize) TargetSizes;

// Of every file that was read; in an environment that was only judged, of those that load.
TargetSizes inventory_code_sizes(Arena *arena, const Inventory *inventory);
