// The facts read from one file.
#pragma once

#include "model/code.h"
#include "model/package.h"

typedef enum {
    BINARY_SHARED_LIBRARY,
    BINARY_PROGRAM,
    BINARY_OBJECT,
    BINARY_STATIC_LIBRARY,
    BINARY_FATBIN,
    BINARY_CUBIN,
    BINARY_PTX,
    BINARY_BUNDLE,
    BINARY_CODE_OBJECT,
} BinaryKind;

typedef enum { CPU_NONE, CPU_X86_64, CPU_AARCH64 } Cpu;

#ifdef __aarch64__
#define NATIVE_CPU CPU_AARCH64
#else
#define NATIVE_CPU CPU_X86_64
#endif

typedef enum {
    VERSION_FROM_SONAME, // the leading digits only
    VERSION_FROM_FILE_NAME,
    VERSION_FROM_COMPANION, // from a sibling library that answers its version calls
    VERSION_FROM_BYTES,
} VersionSource;

// Which of NVIDIA's or AMD's libraries a file is.
typedef struct {
    const char *name; // NULL if it is none of them
    const char *title;
    Version version;
    VersionSource source;
} LibraryIdentity;

// The kernels that rocBLAS keeps in files beside it.
typedef struct {
    bool are_needed;
    const char *folder; // NULL if it was not found
    Targets targets;
} KernelFiles;

typedef struct {
    const char *path;
    const struct Origin *origin; // where further facts are read from; NULL for the disk
    const char *name;       // shown to people: as typed, or relative to the folder that was typed
    const Package *package; // NULL if none owns it
    VEC(const Package *) rivals; // packages that installed another file at the same path
    bool owner_is_sure;          // with rivals: the file's bytes are known to be those of `package`

    // From here on, nothing depends on where the file lies.
    BinaryKind kind;
    Cpu cpu;
    bool is_windows; // a PE file, which names libraries in any letter case
    uint64_t size;

    const char *soname;
    Strings needed;
    Strings needed_later;    // DLLs that are loaded at the first call
    Version glibc;           // the highest version that a symbol needs
    Strings driver_imports;  // cu* functions that must be there when it loads
    bool uses_gpu_library;   // links one, calls one, or names one to open later
    Strings named_libraries; // NVIDIA's, whose file names are in its data
    const char *other_api;   // "Vulkan", if its data names that API's library; may be NULL
    bool names_nvcc;         // in its data, as DeepGEMM's library does, which starts nvcc
    LibraryIdentity library;
    bool is_python_module; // exports a PyInit_ function
    bool imports_numpy;    // during its own import
    bool needs_numpy_1;    // it uses the C API of NumPy, as NumPy 1 had it
    bool wants_executable_stack;
    bool is_static_program; // it has no interpreter
    bool has_static_cudart;
    Version static_cudart;
    VEC(Version) toolkits; // that built the sampled device code, in rising order

    VEC(Container) containers;
    CodeSets code_sets;
    bool has_amd_code; // in the containers, or somewhere that gpuvet does not read
    KernelFiles kernel_files;
    Vendors vendors; // whose GPUs it is built for; 0 if it only opens their libraries by name
} Binary;

const char *binary_kind_name(BinaryKind kind);
// NULL for CPU_NONE.
const char *cpu_name(Cpu cpu);
const char *version_source_name(VersionSource source);
// NULL when not known.
const char *library_version_text(Arena *arena, const LibraryIdentity *library);
// The newest toolkit that built any part of the file.
Version binary_toolkit(const Binary *binary);
bool binary_has_code_for(const Binary *binary, Vendor vendor);
bool binary_has_fatbin(const Binary *binary);
// Whether the file has device code, and only for `a` or `f` targets.
bool binary_is_for_chosen_gpus(const Binary *binary);
// An ELF library or program, and not a DLL, an object or bare device code.
bool binary_is_loadable(const Binary *binary);
// Any sign of a GPU at all. plan/gpu_use.h weighs the signs.
bool binary_has_gpu_trace(const Binary *binary);
