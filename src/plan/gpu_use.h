// Whether a native file uses a GPU, by itself or through what it links.
#pragma once

#include "loader/search.h"
#include "model/inventory.h"
#include "plan/graph.h"

// How surely a file uses a GPU. This is the planner's only measure of that; each caller asks for
// the level that suits what else it knows, such as whether Python names the file.
typedef enum {
    GPU_UNSEEN,
    GPU_TRACED, // device code among its data, or a driver's name in a library such as FFmpeg
    GPU_NAMED,  // it opens the driver or a vendor's library by name, or calls one unlinked
    GPU_SURE,   // it has fatbins or a static runtime, or is or links a vendor's library
} GpuEvidence;

// The file alone, without what it links.
GpuEvidence binary_evidence(const Binary *binary);
// The same for a file of which only the headers may have been read.
GpuEvidence file_evidence(const CachedFile *file);

static inline bool shows_gpu_use(const CachedFile *file)
{
    return file_evidence(file) == GPU_SURE;
}

// A file together with all that it links.
typedef struct {
    GpuEvidence evidence;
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
bool is_vendors_library(const CachedFile *file);
