// This machine's AMD GPUs, from the kernel's topology. No library of ROCm's is called.
#pragma once

#include "io/host.h"
#include "model/devices.h"
#include "model/machine.h"

typedef struct {
    Gpus gpus;
    Devices visible; // by HIP ordinal
    Devices hidden;
    const char *hiding_setting; // "NAME=VALUE", if that leaves no GPU
} AmdGpus;

AmdGpus amd_gpus_probe(Arena *arena, const Host *host);
