// An installed distribution: a wheel's or a conda package's files.
#pragma once

#include "base/text.h"
#include "base/version.h"
#include "model/profile.h"

// Values of `found_through`.
#define ON_PYTHON_PATH "PYTHONPATH"
#define IN_SYSTEM_PACKAGES "the system's site-packages"

typedef enum { INSTALLER_PIP, INSTALLER_UV, INSTALLER_CONDA, INSTALLER_PIXI } Installer;

// What a framework records about its own build.
typedef struct {
    const char *framework; // its import name; NULL if the package is not one
    bool is_cpu_only;
    bool is_rocm;
    Version cuda, cudnn, rocm;
} BuildRecord;

typedef struct {
    const char *name, *version; // the version is NULL for files that no record lists
    Installer installer;
    Strings requirements; // as its record spells them
    BuildRecord build;
    const Profile *profile; // may be NULL
    bool is_requested;      // the installer marked the package as asked for
    bool is_unread;         // only the name and version are known
    bool may_hide_gpu_code; // unread, and not known to be pure Python
    bool is_brought_along;  // only an unread package requires this one, so it does not count
    bool ships_cuda_source; // its record lists a .cu or .cuh file
    bool is_pinned;         // another package requires just one release of it
    bool is_cpu_variant;    // by conda's build string
    bool is_conda_record;   // so its requirements are conda's match specs
    // Where it was found, if that is not the environment's own site-packages: "PYTHONPATH".
    const char *found_through;
    Strings script_modules; // of its console scripts
    Strings python_paths;   // its folders that have an __init__.py, and its lone modules
} Package;

const char *installer_name(Installer installer);
// An empty one for a package that has none, and for NULL.
const Profile *package_profile(const Package *package);
// The compiler without which the package works only on the CPU, as NVVM is for Numba. May be NULL.
const ToolRule *optional_compiler_of(const Package *package);
// "torch 2.5.1", or "torch 2.5.1 (from PYTHONPATH)"
const char *package_label(Arena *arena, const Package *package);
// "torch==2.5.1", as its installer takes it.
const char *package_spec(Arena *arena, const Package *package);
// Lower case, with "-" for runs of "-", "_" and ".", and cut before any version or extra.
const char *package_key(Arena *arena, const char *name_or_requirement);
// The same, from a name that begins with NAME-VERSION.dist-info.
const char *dist_info_key(Arena *arena, const char *dist_info);
