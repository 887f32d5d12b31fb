// A package's plan while it is made, and the steps that turn its files into entries.
#pragma once

#include "plan/gpu_use.h"
#include "plan/plan.h"
#include "plan/python_names.h"

typedef struct {
    Arena *arena;
    PackageGraph *graph;
    NameResolver *resolver;
    GpuUses *uses;
    Cpu cpu;
    Version cuda;
    bool counts_every_file; // with kernels, and not only those that are sure to load
    Map traces, later_uses; // a package's address -> ImportTrace
} Planner;

typedef struct {
    Planner *planner;
    PackageNode *node;
    PlannedImport *import;
    bool follows_later_uses; // the package's functions may load what its import does not
    Map planned;             // the paths of the files that have an entry
    bool is_asked_for;
    Conflicts conflicts;
} Draft;

// What importing the package does. Each package's Python is followed once.
const ImportTrace *import_trace_of(Planner *planner, const PackageNode *node);
// What any of the package's functions and modules may do later.
const ImportTrace *later_uses_of(Planner *planner, const PackageNode *node);

// Stands for a file that is not there, or for a package that has no native file.
CachedFile *draft_placeholder(const Draft *draft, const char *path);
const CachedFile *draft_file_at(const Draft *draft, const char *path);
bool draft_owns(const Draft *draft, const CachedFile *file);
bool draft_file_uses_gpu(const Draft *draft, const CachedFile *file, bool is_named);
PlannedEntry *draft_add_entry(Draft *draft, const CachedFile *file, const Action *action);

// A file may be tried under a guard and then loaded for good; the last action is the surest.
void add_imported_files(Draft *draft);
// Whether the import leaves files for later code to load.
bool has_files_left(const Draft *draft);
void add_later_files(Draft *draft);
// The files that no Python names: plug-ins, and modules that native code imports.
void add_unnamed_files(Draft *draft);
// The import ends at a module that is there only for another Python. Returns whether one is.
bool add_module_of_another_python(Draft *draft, const Strings *stepped);

// needs.c

// Applies the package's profile, and finds the file that holds its kernels. Files for another CPU
// are taken out if there are some for this one.
void decide_needs(GpuUses *uses, Cpu cpu, const PackageNode *node, PlannedEntries *entries);
// Sets `is_optional`, for the files of a package whose Python is not followed.
void mark_files_picked_by_gpu(const Profile *profile, EntryPoints *entries);
// Only what the package's profile says of its files.
void apply_file_rules(const Profile *profile, PlannedEntries *entries);

// import_order.c

// Does nothing for NULL, or for a framework that is listed already.
void add_framework(FrameworkList *list, Arena *arena, const InstalledFramework *framework);
// Puts the frameworks that the entries link before those entries.
void import_linked_frameworks(Planner *planner, PlannedImport *import);
// An extension is imported after the framework that it links or requires, whatever its own code
// does. Another framework comes first only if the code imports it before its first sure GPU file.
void order_frameworks(const Draft *draft);
// The file that one of a framework's steps opens; NULL if the step is not taken.
const char *framework_step_path(Arena *arena, const FileCache *files,
                                const InstalledFramework *installed, const ImportStep *step);
// The files that a framework's steps name and that exist, in order.
Strings framework_files(Arena *arena, const FileCache *files, const InstalledFramework *installed);

// package_plan.c

// False if nothing in it bears on a GPU. `is_asked_for`: it may be imported with nothing before it.
bool plan_package(Planner *planner, PackageNode *node, bool is_asked_for, PlannedImport *import);
// For a package that plan_package() passed over: its broken pins and, with `follows_import`, the
// CPU-only files that its import is sure to load. False if it has neither.
bool plan_application(Planner *planner, PackageNode *node, bool follows_import,
                      PlannedImport *import);
// For a file that the user named: the import of its package, and then that file.
PlannedImport plan_single_file(Planner *planner, PlannedEntry planned);
// Reads on all cores the Python that the planning of these packages will follow.
void read_python_ahead(Planner *planner, const PackageNodes *nodes);
