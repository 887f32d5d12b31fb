// Whether a native file uses a GPU, by itself or through what it links.
#pragma once

#include "loader/search.h"
#include "model/inventory.h"
#include "plan/graph.h"

typedef struct {
    bool uses_gpu;             // the file has kernels or a runtime, or links a vendor's library
    bool opens_driver;         // the file names the driver, or a vendor's library, for dlopen()
    const Profile *framework;  // whose libraries the file links; may be NULL
    const CachedFile *kernels; // the largest file with kernels that is not a vendor's; may be NULL
    bool is_linked;            // by another file that has been asked about
} GpuUse;

typedef struct {
    Loader loader;
    const PackageGraph *graph; // NULL outside an environment
    Map uses;                  // a file's path -> GpuUse
} GpuUses;

GpuUses *gpu_uses_create(const PackageGraph *graph, const Loader *loader);
// A static runtime or a dlopen() of the driver shows only in a file's data. This reads the data
// of each file of these packages whose headers show no GPU use.
void survey_packages(const PackageGraph *graph, const PackageNodes *nodes);
const GpuUse *gpu_use_of(GpuUses *uses, const CachedFile *file);
// The file alone, without its links: it has fatbins or a static runtime, or is or links a vendor's
// library. Opening such a library by name counts only for a Python module, as FFmpeg does that too.
// Until the file is scanned, only its headers are considered.
bool shows_gpu_use(const CachedFile *file);
bool is_vendors_library(const CachedFile *file);
