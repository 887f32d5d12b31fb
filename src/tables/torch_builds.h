// The builds of torch for Linux that PyTorch publishes, on its own index and on PyPI.
#pragma once

#include "model/binary.h"

#define TORCH_INDEX "https://download.pytorch.org/whl/"

// torch, and the companions that were current when it came out.
typedef struct {
    const char *torch, *torchvision, *torchaudio;
} TorchRelease;

enum {
    TORCH_MAY_HAVE_PTX = 1 << 0, // for the last architecture of its list
    TORCH_INFERRED = 1 << 1,     // the list is a neighbouring release's
    TORCH_UNCONFIRMED = 1 << 2,  // no source shows that the wheel was published
    TORCH_ON_PYPI = 1 << 3,      // PyPI has this build, without the label
};

typedef struct {
    const char *variant; // the index's folder, and the version's label: "cu126", "rocm6.4", "cpu"
    Cpu cpu;
    Version first, last; // releases of torch; both included
    const char *archs;   // without "sm_" or "gfx"; empty if no list is known
    unsigned flags;
} TorchBuild;

typedef VEC(const TorchRelease) TorchReleases;
typedef VEC(const TorchBuild) TorchBuilds;

// Newest first.
TorchReleases torch_releases(void);
// For each CPU: CUDA's variants, newest first, then ROCm's, then "cpu".
TorchBuilds torch_builds(void);
// NULL for a package that is none of the three.
const char *torch_release_version(const TorchRelease *release, const char *package);
// PyPI's build if `variant` is NULL. NULL if there is none.
const TorchBuild *torch_build(const TorchRelease *release, const char *variant, Cpu cpu);
// Whether PyTorch's index has another build of the package in each variant's folder.
bool is_built_for_each_variant(const char *package);
