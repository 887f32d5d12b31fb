// Plans an environment: which packages count for its verdict, and which only keep a line.
#pragma once

#include "model/run.h"
#include "plan/draft.h"
#include "plan/gpu_use.h"
#include "plan/plan.h"

typedef struct {
    const char *path; // only the packages with files there; NULL for no such bound
    bool is_part;     // the path is a package or part of one, and not a whole site-packages
    Strings packages; // only these, and what they load
} Scope;

// `graph` is NULL outside an environment.
Planner *planner_create(PackageGraph *graph, const Loader *loader, bool counts_every_file);
// With the environment's interpreter, frameworks and folders, and no imports yet.
Plan empty_plan(const PackageGraph *graph);

// Where loose files lie. A file is loose if no Python is known to load it.
typedef enum {
    LOOSE_IN_FOLDER, // or the one file that the user named
    LOOSE_IN_PYTHON_PACKAGE,
    LOOSE_IN_PACKAGE,
    LOOSE_IN_SYSTEM, // outside the environments of an image
} LoosePlace;

// Whether a relative path leads through a folder of tests, examples or the like.
bool lies_in_side_folder(const char *name);
// Which of an inventory's binaries count for themselves, and how much.
Requests request_loose_files(Arena *arena, const Inventory *inventory, LoosePlace place,
                             bool counts_every_file);
// Adds those requests to the plan. `top` is the folder or file that the inventory was read from,
// and the loader's cache must hold its binaries.
void plan_loose_files(Planner *planner, const Inventory *inventory, const char *top,
                      const Requests *requests, Plan *plan);

// The packages in scope. This surveys their libraries, on all cores.
PackageNodes read_packages(Planner *planner, const Scope *scope);
// `nodes` come from read_packages(). `cpu_builds` gets the CPU-only builds among the packages that
// are judged.
void plan_environment(Planner *planner, const Scope *scope, PackageNodes nodes, Plan *plan,
                      Packages *cpu_builds);

// scope.c

PackageNodes nodes_in_scope(const Planner *planner, const Scope *scope);
// Those of `nodes` that the user is taken to have asked for.
PackageNodes roots_among(Arena *arena, const PackageNodes *nodes);
// Whether a venv only sees the package among the system's, as it sees Debian's apt_pkg.
bool belongs_to_system(const PackageGraph *graph, const PackageNode *node);

// other_apis.c

bool links_other_api(const PackageNode *node);
// Looks at a package's files in site-packages. For a root, which the user asked for, it also looks
// at its programs, its other libraries and its Python.
OtherGpuApi other_api_of_package(Planner *planner, const PackageNode *node, bool is_root);
OtherGpuApi other_api_of_loose_files(const Inventory *inventory);

// observed.c

typedef struct Observation Observation;

// Adds to the plan one import for each program that ran. `graph` may be NULL.
const Observation *plan_observed(const Run *run, const PackageGraph *graph, const Loader *loader,
                                 Plan *plan);
// Merges the entries of those imports with the predicted ones, which they outrank.
EntryPoints reconcile_entries(const Observation *observation, const EntryPoints *entries);
// The owners of the files that were opened, even if they did not load.
Packages observed_packages(const Observation *observation);
