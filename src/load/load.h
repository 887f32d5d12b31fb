// Turns a plan's requests into results.
#pragma once

#include "plan/draft.h"

// simulation.c

typedef struct {
    EntryPoints entries;
    Version glibc; // the version of the C library that loads; not known if none does
} Simulated;

Simulated simulate_plan(const Plan *plan, Loader *loader);

// framework_import.c

typedef struct {
    Process *process;             // after the import, and before any feature is used
    const Preloads *own_preloads; // the framework's other modules find libraries through these
    EntryPoints entries;          // the import, then each feature. None for a CPU build
} FrameworkImport;

FrameworkImport import_framework(Process *process, const FrameworkPlan *plan,
                                 const Strings *wheel_folders);

// surroundings.c

// Adds each package's conflicts and compilers. With `only_their_own`, nothing outside the package
// is looked at.
void add_surroundings(const PackageGraph *graph, Loader *loader, bool only_their_own,
                      EntryPoints *entries);

// conflicts.c

// Adds the package's disagreements with others. `entries` are its own, after loading.
void find_conflicts(const PackageGraph *graph, const PackageNode *node, const EntryPoints *entries,
                    Conflicts *conflicts);
// The same for the modules of other packages that this one is sure to import, such as pandas'.
void find_inherited_conflicts(const PackageGraph *graph, const PackageNode *node,
                              const EntryPoints *entries, Conflicts *conflicts);

// remedy.c

// Notes in each fault what would mend it. `graph` may be NULL.
void find_remedies(const Plan *plan, const Loader *loader, const PackageGraph *graph,
                   const EntryPoints *entries);

// supplies.c

// By the package's build record, or else by the file's links or device code. May be not known.
Version cuda_built_for(const Binary *binary);
// Fills in the `supplier` fields of the entries' faults.
void find_supplies(const PackageGraph *graph, const EntryPoints *entries);
