// A package's binaries by their roles, and what its Python code says about them.
#pragma once

#include "loader/plan.h"

typedef struct {
    const Package *package;
    CachedFiles modules;     // that Python can import
    CachedFiles libraries;   // the other shared objects in site-packages
    CachedFiles programs;    // in the environment's bin
    Strings other_libraries; // outside site-packages; not read yet
} PackageFiles;

typedef VEC(PackageFiles) PackagesFiles;

// Only files at or below `scope`, which is NULL for all.
PackagesFiles sort_package_files(Environment *environment, FileCache *files, const char *scope);

// The __init__.py of the top package that holds `path`, or "".
const char *python_text_for(Environment *environment, const char *path);
bool text_names_file(Arena *arena, const char *python_text, const char *path);
// Whether Python code in its folder, or in one above it in the package, names the file.
bool is_named_nearby(Environment *environment, const char *path);

bool links_framework(const CachedFile *file, const Framework *framework);
// The frameworks that are imported before this file is opened.
FrameworkSet frameworks_before(const Plan *plan, const CachedFile *file, const char *python_text);
// One of NVIDIA's packages or a framework. `package` may be NULL.
bool requires_gpu_package(Arena *arena, const Package *package);
