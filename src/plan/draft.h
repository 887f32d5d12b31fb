// A package's plan while it is made, and the steps that turn its files into requests.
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

    bool counts_every_file; // every file with kernels counts, even if it is not sure to load
    Map traces, later_uses; // a package's address -> ImportTrace
} Planner;

typedef struct {
    Planner *planner;
    PackageNode *node;
    PlannedImport *import;
    bool follows_later_uses; // the package's functions may load what its import does not
    Map requested;           // the paths of the files that have a request
    bool is_asked_for;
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
Request *draft_add_request(Draft *draft, const CachedFile *file, const Action *action);

// Requests the files that the import loads. If one is loaded twice, the later action is the surer.
void add_imported_files(Draft *draft);
// Whether the import leaves files for later code to load.
bool has_files_left(const Draft *draft);
void add_later_files(Draft *draft);
// The files that no Python names: plug-ins, and modules that native code imports.
void add_unnamed_files(Draft *draft);
// Requests the module among `stepped`, a framework's files, that exists only for another Python.
// Returns whether there is one.
bool add_module_of_another_python(Draft *draft, const Strings *stepped);

// variants.c: recognises files that are builds of one thing for different GPUs, CUDA releases or
// frameworks, and keeps the builds that this environment selects.

// From the labels in the file's name, such as cu12 or sm_90.
Variant variant_of(Arena *arena, const Binary *binary);
// Labels the import's requests, and drops the builds that the environment rules out. If several
// stay, the rules take the best on each GPU. Adds a conflict if no build suits the framework.
void select_variants(const PackageGraph *graph, const PackageNode *node, PlannedImport *import);
// 2.4, for the word "torch" and the text "cu12torch2.4". Not known if the text has no such label.
Version labelled_release(const char *text, const char *word);
// Whether the package is NAME-cu12 beside a NAME-cu13 that the environment selects.
bool is_for_another_cuda(const PackageGraph *graph, const PackageNode *node);

// needs.c

// Applies the package's profile, and finds the file that holds its kernels. Files for another CPU
// are taken out if there are some for this one.
void decide_needs(GpuUses *uses, Cpu cpu, const PackageNode *node, Requests *requests);
// Sets `is_optional`, for the files of a package whose Python is not followed.
void mark_files_picked_by_gpu(const Profile *profile, Requests *requests);
// Applies only the profile's rules for files.
void apply_file_rules(const Profile *profile, Requests *requests);

// import_order.c

// Does nothing for NULL, or for a framework that is listed already.
void add_framework(FrameworkList *list, Arena *arena, const InstalledFramework *framework);
// Puts the frameworks that the requests link before those requests.
void import_linked_frameworks(Planner *planner, PlannedImport *import);
// An extension is imported after the framework that it links or requires, whatever its own code
// does. Another framework comes first only if the code imports it before its first sure GPU file.
void order_frameworks(const Draft *draft);

// frameworks.c

FrameworkPlan plan_framework_import(const PackageGraph *graph, const InstalledFramework *installed);

// package_plan.c

// False if the package has nothing to do with a GPU. An asked-for package may be the first import.
bool plan_package(Planner *planner, PackageNode *node, bool is_asked_for, PlannedImport *import);
// For a package that plan_package() passed over: its broken pins and, with `follows_import`, the
// CPU-only files that its import is sure to load. False if it has neither.
bool plan_application(Planner *planner, PackageNode *node, bool follows_import,
                      PlannedImport *import);
// For a file that the user named: the import of its package, and then that file.
PlannedImport plan_single_file(Planner *planner, Request request);
// Reads on all cores the Python that the planning of these packages will follow.
void read_python_ahead(Planner *planner, const PackageNodes *nodes);

// later_loads.c

typedef struct LaterLoads {
    Planner *planner;
    PackageNode *node;
    bool has_own; // the package's own functions and modules count too
    bool is_known;
    Actions actions;
    Strings reach; // where code that was not followed may find libraries for its files
} LaterLoads;

void prepare_later_loads(const Draft *draft);
// Empty for an import that has none prepared.
const LaterLoads *later_loads_of(const PlannedImport *import);
