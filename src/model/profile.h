// What one package does that cannot be read from it. schemas/profile.json has each field.
// Paths are globs, relative to site-packages. Any string may be NULL.
#pragma once

#include "base/vec.h"
#include "model/need.h"

typedef enum { ROLE_PLAIN, ROLE_VENDOR_LIBRARIES, ROLE_DRIVER_BINDING } ProfileRole;

// Where a framework describes its own build.
typedef struct {
    const char *record, *cuda_key, *cudnn_key;
    Strings gpu_keys, gpu_files;   // it is a GPU build if a key is true, or a file is there
    Strings rocm_keys, rocm_files; // the same for ROCm
    const char *cuda_requirement;  // the start of a requirement that ends in the CUDA major

    // What `show` reads too.
    const char *version_file; // a glob, where there is no `record`
    const char *version_key, *commit_key, *tagged_key, *nccl_key, *tensorrt_key, *targets_key;
    const char *dialect; // of the targets
    Strings extra_keys;
    const char *cuda_folders; // whose names give the CUDA major
} BuildLayout;

// One thing that importing a framework, or using it, opens.
typedef struct {
    const char *file;
    const char *library, *opener; // or else a soname or stem, and the loaded file that asks for it
    int need;                     // a Need
    const char *feature;
    bool global, if_present;
    int only_for;       // Vendors; 0 for any
    bool late;          // at the first use, when another package may have loaded it
    const char *lowest; // the oldest release of the library that it accepts
} ImportStep;

typedef enum { WHEELS_UNUSED, WHEELS_AS_FALLBACK, WHEELS_FIRST } WheelUse;

// How a framework's own code loads libraries from NVIDIA's wheels.
typedef struct {
    int use;                 // a WheelUse
    const char *file, *clue; // only in releases whose `file` has `clue` in some name
    const char *helper;      // a function that the user must call first
    // It uses the wheels only if its first file fails, and then all of them.
    bool needs_all;
    const char *leaves_loaded; // the sonames that any import loads from there
} WheelLoading;

// Where the cuDNN release that a framework insists on is written.
typedef struct {
    const char *library, *skip_variable; // the file that makes the check
    const char *header, *key;
    const char *package, *requirement; // or else it is the lowest that this package asks for
} CudnnCheck;

// A requirement that the package checks itself, or cannot do without.
typedef struct {
    const char *package;
    const char *versions; // NULL: as it declares, unless one of the next three is set
    bool same_version, same_post_release;
    int patches_apart;
    int same_cuda; // how many parts of their CUDA releases must be equal
    int need;      // a Need
    const char *feature, *symptom, *skip_variable;
} Enforced;

// Which release of the package goes with some releases of a framework.
typedef struct {
    const char *package, *versions;
    const char *release;        // specifiers; or else,
    int major_less, minor_more; // from the framework's numbers
} ReleasePair;

// The package takes the build for a framework's CUDA, and no other.
typedef struct {
    const char *framework, *variable;
    bool same_minor;
} CudaChoice;

typedef enum { TOOL_OF_ENVIRONMENT, TOOL_OF_SYSTEM, TOOL_OF_DRIVER } ToolOwner;
typedef enum { WRITES_EITHER, WRITES_CUBIN, WRITES_PTX } CompilerOutput;

// A compiler, or something that compiling takes.
typedef struct {
    const char *name;
    int compiler;   // a CompilerKind
    Strings places; // empty: the NVRTC that the package loads
    int need;       // a Need
    const char *feature, *symptom, *fix;
    int writes, belongs_to; // a CompilerOutput and a ToolOwner
    bool in_toolkit;        // a system's tool that is part of CUDA
    bool if_present, variables_decide;
    const char *unless_installed;
    int from_arch, below_arch; // of the GPUs that it is used for
    int a_from_arch;           // the arch from which it is asked for the `a` target
    bool caps_target;          // for a newer GPU it is asked for its own newest
    const char *matches;       // the framework whose CUDA major it must have
    int same_minor_from;       // the CUDA major from which the minor must match too
    const char *skip_variable;
    const char *in_releases;   // of the package; NULL for all
    const char *if_variable;   // it is used only where this is set
    const char *accepts;       // specifiers for the compiler's CUDA release
    const char *links;         // the tool whose output it links, in place of the driver
    const char *read_by;       // for a header: the name of the compiler that includes it
    const char *needed_from;   // the release of that compiler
    bool wheel_has_same_minor; // a wheel's header is taken only if it is of that compiler's release
    const char *wheel;         // NVIDIA's wheel that supplies it, without "nvidia-" and "-cu12"
    Strings install;           // or else the requirements that do; {cuda} is filled in
    const char *system_package; // or else Debian's package
    const char
        *host_variable; // for nvcc: whose value is passed as -ccbin; NULL for CC, "" for none
    const char *toolkit_variable; // for a builder's nvcc: sets which one it takes
    bool links_runtime;           // for nvcc: it links a program too
} ToolRule;

typedef VEC(ToolRule) ToolRules;

typedef struct {
    int from_arch, below_arch;
    bool unless_built_for_it; // a build that has machine code for the GPU works
    int need;                 // a Need
    const char *message, *feature, *symptom, *fix, *source;
    const char *in_releases; // of the package; NULL for all
    const char *from_driver; // the first that it fails with
    const char *with_tool;   // it fails only where this one of its tools is found
    Strings install;         // the requirements that mend it; {cuda} is filled in
    bool newer_mends;        // a later release of the package mends it
} KnownFailure;

typedef struct {
    const char *files;
    int need; // a Need; with NEED_UNSEEN the package uses them only where they fit
    const char *feature;
    int from_arch, below_arch; // with NEED_UNSEEN: the GPUs on which it is called all the same
} FileRule;

// A library that opens another at its first use, wherever it is installed.
typedef struct {
    const char *opener, *library;
} LateOpening;

typedef VEC(LateOpening) LateOpenings;

typedef struct Profile {
    const char *name;
    Strings packages; // globs for normalised names
    Strings sources;
    int role; // a ProfileRole
    const char *library_folders;
    bool serves_both_vendors, uses_gpu;
    Strings needs;   // packages that it cannot work without, though its import leaves them alone
    Strings entries; // the modules that its users import, if its top module is lazy
    VEC(FileRule) files;
    LateOpenings opens_late;
    VEC(Enforced) enforces;
    VEC(ReleasePair) pairs;
    CudaChoice cuda_choice;
    ToolRules tools;
    VEC(KnownFailure) known_failures;
    Strings computation; // lines of Python that do a little work on the GPU, for `run`
    const char *gpu_build, *gpu_advice; // for a CPU-only build: the package to install, and prose

    // For a framework, whose steps stand in for its Python.
    const char *module;
    BuildLayout build;
    const char *libraries, *gpu_libraries; // that its extensions link
    Strings symbols;                       // parts of the demangled names that those export
    Strings release_labels;                // "torch" for a file named "..._torch29.so"
    VEC(ImportStep) steps;
    WheelLoading wheels;
    CudnnCheck cudnn_check;
    int cudnn_major; // the only one that it opens, where its build record does not say
    const char *floors_skip_variable;
} Profile;

// The fields that differ for a range of versions.
typedef struct {
    const char *versions;
    const char *text; // JSON, which is parsed only for a package of such a version
} ReleaseChanges;

typedef struct {
    Profile general; // for every release
    VEC(ReleaseChanges) releases;
} ProfileFile;
