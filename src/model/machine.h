// The machine that software is judged against.
#pragma once

#include "base/version.h"
#include "model/target.h"

typedef struct {
    const char *name; // NULL when only the arch is known
    Arch arch;
    unsigned documented_branch; // if this product is documented later than its generation
} Gpu;

typedef struct {
    Version version;    // missing parts mean the newest release that has the rest
    Version cuda;       // its CUDA level; not known: any driver is allowed
    bool cuda_is_floor; // the level may be higher than `cuda`
} Driver;

typedef struct {
    const char *name; // NULL for one that is made of options
    VEC(Gpu) gpus;
    Driver driver;
    bool driver_is_minimum; // a GPU that needs a newer driver is judged on its first
} Machine;

// With the leading zeros that NVIDIA writes: "535.54.03". NULL when not known.
const char *driver_version_text(Arena *arena, Version version);
// "driver 570.124 (CUDA 12.8)", or "any driver"
const char *driver_label(Arena *arena, const Driver *driver);
// "RTX 5090 (sm_120)", or "sm_120"
const char *gpu_label(Arena *arena, const Gpu *gpu);
