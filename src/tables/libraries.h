// The vendors' libraries: how to know them, where their versions are, and which GPUs they refuse.
#pragma once

#include "base/version.h"
#include "model/target.h"

typedef enum {
    PROBE_NONE,
    PROBE_GETTER,       // a constant in one of the exported functions in `clue`
    PROBE_CUDA_VERSION, // a constant in an unnamed function, as in cudart
    PROBE_TEXT,         // digits after the text `clue`
} VersionProbe;

typedef struct {
    const char *stem; // a glob for the soname up to ".so"
    const char *name, *title;
    VersionProbe probe;
    const char *clue;
    const char *companions; // stems of the libraries that hold its version, if it has none
    bool soname_gives_cuda;
    const char *api_prefix; // of its functions, before a capital
    bool is_amd;
} LibraryInfo;

// A soname or file name, taken apart.
typedef struct {
    const LibraryInfo *info; // NULL if it is not NVIDIA's or AMD's
    Version version;         // the digits after ".so."
} LibraryName;

// Knows "libcublas_static.a", "cublas64_12.dll", and the "libcudnn-463fd6d5.so.8" of a repaired
// wheel.
LibraryName library_name(const char *file_name);
// The CUDA release that a soname implies: the major alone from 11 on, or not known.
Version library_name_cuda(LibraryName name);
// Whose GPUs a file is for, if it links or is this library. 0 if that does not follow.
Vendors library_vendor(const char *soname);
// A library that only the GPU builds of a framework have.
bool is_framework_gpu_library(const char *soname);
// As library_vendor(), for a function that it calls.
Vendors function_vendor(const char *symbol);
// Whether a library comes with ROCm, even if linking it is no sign of using a GPU.
bool comes_with_rocm(const char *soname);
// Whether the path is that of a file of kernels that one of AMD's libraries opens.
bool is_library_kernel_file(const char *path);
// NULL unless it is named like a function of one of them.
const LibraryInfo *library_of_function(const char *symbol);
// libcuda, NVML and the others that come with the driver, not with the software.
bool is_driver_library(const char *soname);
// By its name alone; the Driver rules know which driver first had it.
bool driver_library_has(const char *soname, const char *symbol);

typedef enum {
    KERNELS_ESSENTIAL,
    KERNELS_ONE_FEATURE, // frameworks link it for a feature that they use only where it works
    KERNELS_INCIDENTAL,  // the library itself works without them
} KernelRole;

// `library` is NULL for a file that is not a vendor's.
KernelRole library_kernel_role(const char *library);
// Unpacks what a version function returns. Not known unless it agrees with the soname.
Version library_version_unpack(uint32_t packed, Version soname_version);
// Unpacks 12040 as 12.4. Not known unless it could be a CUDA release.
Version cuda_version_unpack(uint32_t packed);

// Releases of a library that refuse some GPUs, whatever code they hold.
typedef struct {
    const char *library;
    Version first, last; // both included; `last` not known: no end
    Arch lowest, highest;
    bool unconfirmed;
    const char *advice, *symptom;
    const char *feature; // if it fails only in that
    const char *product; // if it fails only on that GPU
} GpuRefusal;

// NULL if that release is not known to refuse that arch.
const GpuRefusal *library_refusal(const char *library, Version version, Arch arch,
                                  const char *product);
// Whether a library works only with the same release of one that it links.
bool are_released_together(const char *library, const char *needed);

// gpu_apis.c: the ways to a GPU other than CUDA and ROCm, which gpuvet does not judge.

typedef struct {
    const char *title;
    const char *stem; // of the library's soname
    const char *text; // in the data of a Linux file that opens the library by name
    const char *dll;  // the library's name on Windows
} GpuApi;

enum { GPU_API_COUNT = 6 };
extern const GpuApi gpu_apis[GPU_API_COUNT];

// The title of the API whose library has this soname or DLL name, or NULL.
const char *gpu_api_of_library(const char *name);
// The same for the first such name in a list.
const char *gpu_api_among(const Strings *names);
// Whether the file belongs to a media, window or cluster library, such as FFmpeg, Qt or hwloc.
// These look for a GPU whether the program uses one or not.
bool looks_for_gpu_in_passing(const char *file_name);
