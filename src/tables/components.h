// What `find` looks for: the files, macros, packages and variables of each component.
#pragma once

#include "model/install.h"

// Each list is split by spaces.
typedef struct {
    const char *name, *title;
    const char *stems;    // of its library; a later one counts only in a folder without the earlier
    const char *headers;  // globs
    const char *macros;   // major, minor and patch; or one, packed as CUDA_VERSION is
    const char *packages; // an extended glob for its records, with "_" for "-" and no "_cu12"
    const char *path_variable;
    bool in_toolkit;
    bool has_cuda_version; // its version begins with that of its toolkit

    // In TensorFlow's find_cuda_config.py
    uint32_t tensorflow_digits;  // of the version that it prints; 0 if it prints none
    Version tensorflow_own_from; // with an older CUDA, it prints CUDA's version instead
} ComponentInfo;

// Globs below a prefix, split by spaces.
typedef struct {
    const char *libraries, *headers, *programs, *libdevice;
    const char *site_packages; // below an environment
    const char *wheels;        // the prefixes in site-packages
    const char *wrapped_nvcc;  // what Debian's nvcc, a script, runs
} Layout;

extern const Layout install_layout;
// Globs for the prefixes that are tried when nothing names one, in order. Ends with NULL.
extern const char *const usual_prefixes[];

const ComponentInfo *component_info(Component component);
// In any letter case. COMPONENT_COUNT if there is none.
Component component_named(const char *name);
// For sonames whose numbers differ from CUDA's: the first and last CUDA major that have this one.
// `last` is not known if only one major has it. Neither is known for any other soname.
Version component_soname_cuda(Component component, Version soname_version, Version *last);
// Whether a file is named like that library: libcudnn.so, libcudnn.so.9.1.0, libcudnn-1a2b3c4d.so.8
bool is_library_file(const char *file_name, const char *stem);
// A quick first test, for folders with thousands of libraries.
bool may_be_component_file(const char *file_name);
// "CUDNN", as in TF_CUDNN_VERSION.
const char *component_variable(Arena *arena, Component component);
