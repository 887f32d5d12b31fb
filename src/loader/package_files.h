// A package's binaries, by their roles.
#pragma once

#include "loader/plan.h"

typedef struct {
    const Package *package;
    CachedFiles modules; // that Python can import
    CachedFiles for_other_pythons;
    Strings lost_modules;    // that its record lists
    CachedFiles libraries;   // the other shared objects in site-packages
    CachedFiles programs;    // in a folder called bin
    Strings other_libraries; // outside site-packages; not read yet
} PackageFiles;

typedef VEC(PackageFiles) PackagesFiles;

// Only files at or below `scope`, which is NULL for all.
PackagesFiles sort_package_files(Environment *environment, FileCache *files, const char *scope);

// ".cpython-312-", as in the names of the modules that this Python imports; NULL if not known.
const char *python_tag(Arena *arena, const Environment *environment);
bool links_framework(const CachedFile *file, const Framework *framework);
// The frameworks that are imported before this file is opened.
FrameworkSet frameworks_before(const Plan *plan, const CachedFile *file,
                               const PythonText *python_text);
// One of NVIDIA's packages or a framework. `package` may be NULL.
bool requires_gpu_package(Arena *arena, const Package *package);
