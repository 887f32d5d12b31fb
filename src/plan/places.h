// Looks for a tool in the places that a profile lists. schemas/profile.json gives their form.
#pragma once

#include "loader/search.h"
#include "plan/graph.h"

typedef struct {
    const PackageGraph *graph;
    Loader *loader;
    Version cuda;     // of the package that looks; may be not known
    const char *nvcc; // that it has found already; NULL for the one on PATH
} Places;

typedef struct {
    const char *path;     // NULL if it is in none of them
    const char *variable; // that led to it, or that decides and led to nothing
    bool was_sought;      // some place could be tried
} Sought;

Sought seek_in_places(const Places *places, const Strings *list, bool variables_decide);
// The folders of PATH, as it is once the environment is activated.
Strings program_folders(const Environment *environment);
// Whether it lies in /usr or the like, and outside the environment.
bool is_systems_file(const Environment *environment, const char *path);
