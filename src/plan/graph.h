// An environment's packages, with their native files, their Python, and what they require.
#pragma once

#include "base/python_packaging.h"
#include "scan/build_record.h"
#include "scan/lookup.h"
#include "scan/python_modules.h"

typedef struct PackageNode PackageNode;
typedef VEC(PackageNode *) PackageNodes;

struct PackageNode {
    Package *package;
    size_t index;                        // in the graph's `nodes`
    const char *key;                     // its normalised name
    const InstalledFramework *framework; // NULL unless the package is a framework

    CachedFiles modules, libraries; // in site-packages
    CachedFiles for_other_pythons;
    CachedFiles programs;     // in a folder called bin
    CachedFiles native_files; // modules and libraries together
    CachedFiles site_files;   // those, and the modules for other Pythons
    CachedFiles all_files;    // all four lists together
    Strings lost_modules;     // listed in the record, and absent
    Strings other_libraries;  // outside site-packages; not read yet

    Strings top_level_modules; // as paths of folders and files
    const char *main_module;   // the one that `import NAME` means; NULL if that is not clear
    bool is_shadowed;          // something earlier on sys.path has that name

    PackageNode *python_record; // set for conda's record of a package that has a wheel's record too

    PackageNodes required; // those installed, including the extras that other packages ask for
    PackageNodes required_without_extras, optional;
    PackageNodes users; // the packages that require this one, with or without an extra
    Strings extras;
    bool is_required;
    bool breaks_a_pin;    // an installed release is outside this package's requirement for it
    bool is_judged;       // set by the planner
    bool is_read_in_full; // all the Python is searched, although no file shows a GPU
    // the package has GPU code, or requires or serves a package that does
    bool may_lead_to_native_code;
};

typedef struct {
    Arena *arena;
    Environment *environment;
    FileCache *files;
    ModuleFinder *modules;
    InstalledFrameworks frameworks;
    // The CUDA release of the frameworks, or else of the driver bindings or the runtime wheel. Not
    // known if the packages show none, or several.
    Version cuda;
    PackageNodes nodes;
    Map by_package, by_key, by_top;
    Map files_by_top;        // a top-level folder -> CachedFiles below it, whoever owns them
    CachedFiles libraries;   // of every package
    Strings library_names;   // their file names, in the same order
    Strings library_folders; // the folders of those libraries
    Strings wheel_folders;   // those of the folders that belong to vendors' wheels
} PackageGraph;

bool has_node(const PackageNodes *nodes, const PackageNode *node);
// These give NULL if there is none.
PackageNode *graph_node_of(const PackageGraph *graph, const Package *package);
PackageNode *graph_node_named(const PackageGraph *graph, const char *name);
// The package whose Python lies at this path. `top` gets the top-level module that holds the path.
PackageNode *graph_owner(const PackageGraph *graph, const char *path, const char **top);

// build_graph.c

// The environment must have been read.
PackageGraph *graph_create(Environment *environment, FileCache *files);

// top_level_modules.c

// Fills in each node's `top_level_modules`, `main_module` and `is_shadowed`, and the graph's maps
// of them.
void find_top_level_modules(PackageGraph *graph);

// "nvidia.dali", for a node that has a main module.
const char *main_module_name(const PackageGraph *graph, const PackageNode *node);

// requirements.c

// Fills in each node's `required`, `optional`, `users`, `extras` and `is_required`.
void link_requirements(PackageGraph *graph);
// What the markers of a package's requirements are judged by.
MarkerEnvironment marker_environment(const PackageGraph *graph, const PackageNode *node);
// The package and all that it requires, directly or not.
PackageNodes requirement_closure(Arena *arena, const PackageNode *node);
