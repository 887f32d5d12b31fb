// What Python packages do when they are imported, which no ELF header shows.
#pragma once

#include "model/load.h"

typedef struct {
    // With no opener: a glob, relative to site-packages. With one: a soname, or an NVIDIA
    // library's stem, to which the soname for the framework's CUDA is added.
    const char *what;
    const char *opener; // a glob for the name of the loaded file that calls dlopen
    Need need;
    bool global;      // RTLD_GLOBAL
    bool if_present;  // some releases lack it
    Vendors only_for; // 0: builds for any vendor take it
} ImportStep;

typedef enum { WHEELS_UNUSED, WHEELS_AS_FALLBACK, WHEELS_FIRST } WheelUse;

typedef struct {
    const char *module; // its folder in site-packages
    const char *record; // the file that describes its build
    const char *cuda_key, *cudnn_key;
    const char *gpu_keys;    // it is a GPU build if one of these has a true value,
    const char *gpu_files;   // or if one of these globs matches
    const char *libraries;   // a glob for the sonames that its extensions link
    const ImportStep *steps; // ends with a zeroed one
    // Whether its own code loads libraries from NVIDIA's wheels, in the releases that have the
    // clue in a file that matches the glob.
    WheelUse wheels;
    const char *wheels_source, *wheels_clue;
    const char *helper; // that the user must call for that
    struct {
        const char *header, *key; // the header is under its folder, or conda's prefix
        const char *library;      // that makes the check, and may have "KEY=version" in it
        const char *skip_variable;
    } cudnn_check;          // where the cuDNN version that it insists on is written
    const char *gpu_advice; // for a CPU build
    // A GPU build is for ROCm if one of these keys has a true value, or this glob matches.
    const char *rocm_keys, *rocm_files;
} Framework;

typedef VEC(const Framework) Frameworks;

Frameworks frameworks(void);
// NULL if there is none by that import name.
const Framework *framework_named(const char *module);
// A framework's library that only GPU builds have.
bool is_framework_gpu_library(const char *soname);
// The stem of a library that this one cannot do without, and opens only at its first use; or NULL.
const char *library_opened_late_by(const char *file_name);
// A module that its package tries, and does without. The path is relative to site-packages.
bool is_optional_module(const char *path);
// Where the vendors' wheels put their libraries. The path is a file's, relative to site-packages.
bool is_wheel_library_folder(const char *path);
// A package of a vendor's toolkit or libraries, which is there for others to use.
bool is_vendor_package(const char *key);
// Whether a package's own code loads this library from wherever it is installed.
bool text_preloads(const char *python_text, const char *soname);
