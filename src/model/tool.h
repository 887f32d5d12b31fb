// A toolchain: the compilers, linkers and headers that a package or a build finds on a machine.
#pragma once

#include "model/binary.h"
#include "model/compiler.h"

// The C++ compiler that nvcc calls.
typedef struct {
    const char *path;     // NULL if it is not found
    const char *variable; // the one that chose it, even if nothing is there; may be NULL
    const char *name;     // "gcc" or "clang"; NULL if the file does not tell
    unsigned major;
    bool lacks_cxx; // a gcc that was installed without g++
    bool belongs_to_system;
    const char *clashing_function; // a function that the C library and CUDA declare differently
    const char *math_header;       // of that C library
} HostCompiler;

typedef struct {
    const char *path; // NULL if it is not found
    Version version;  // of CUDA; may be not known
} ToolkitPart;

// What one nvcc calls and includes.
typedef struct {
    ToolkitPart cicc, ptxas, headers;
    const char *absent;         // the first part that is not found; may be NULL
    const char *unread;         // the first file that is there and cannot be read; may be NULL
    bool has_static_runtime;    // libcudart_static.a, which nvcc links by default
    bool headers_check_release; // CUB and Thrust then refuse an nvcc of another release
    Strings include_folders;
    const char *appended_flags;          // NVCC_APPEND_FLAGS, or ""
    unsigned highest_gcc, highest_clang; // 0: any
    unsigned lowest_gcc;
    HostCompiler host;
    HostCompiler better_host; // an installed one that has no fault, if `host` has one
} NvccParts;

typedef enum {
    HOST_SUITS,
    HOST_ABSENT,
    HOST_UNREAD,
    HOST_LACKS_CXX,
    HOST_TOO_NEW,
    HOST_TOO_OLD,
    HOST_LIBC_CLASHES,
} HostFault;

HostFault host_compiler_fault(const NvccParts *nvcc, const HostCompiler *host);
unsigned highest_accepted(const NvccParts *nvcc, const HostCompiler *host);

// A target that a variable of flags or a build script gives nvcc, beside the builder's list.
typedef struct {
    Target target;
    const char *where; // the variable, or the script's name
    bool is_sure;      // false if a condition of the script may leave it out
} NamedTarget;

typedef VEC(NamedTarget) NamedTargets;

// The targets that a variable such as TORCH_CUDA_ARCH_LIST gives a build.
typedef struct {
    const char *variable; // NULL if the build has no such variable
    const char *text;     // NULL if it is not set, or leaves the choice to the machine
    const char *script;   // the script that sets the variable; NULL if the environment does
    bool asks_for_local;  // the list says `native`, which fails where there is no GPU
    Targets targets;
    NamedTargets named;
    const char *refused; // an item that the build tool does not take; may be NULL
    bool is_needed;      // without it the build takes the targets of the GPUs that it runs on
    bool has_local_gpu;
    Targets known; // all that the build tool takes; empty if it takes any
} TargetList;

typedef struct {
    ToolRule rule;
    const char *path;       // NULL if it is not found
    const char *variable;   // the one that chose it, even if nothing is there; may be NULL
    bool belongs_to_system; // the tool belongs to this system, and another machine may lack it
    const Package *package; // that installed the tool; may be NULL
    Compiler compiler;
    bool is_unread; // the file should be a compiler, but its bytes do not show which
    bool lacks_builtins;
    Version header_release;    // for one of CUDA's headers; may be not known
    const NvccParts *nvcc;     // set for an nvcc
    const TargetList *targets; // NULL: it compiles for the GPU that it runs on
    const Package *framework;  // whose CUDA the tool must match; may be NULL
    Version cuda;              // the release that an absent tool should have; may be not known
} ToolUse;

typedef VEC(ToolUse) ToolUses;

// The first one of that name that was found, or NULL.
const ToolUse *found_tool(const ToolUses *uses, const char *name);
