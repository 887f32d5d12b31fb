// The brands that the driver reports, as NVIDIA's container runtime spells them.
#pragma once

#include "model/machine.h"

typedef struct {
    const char *names; // all that the GPU may report, separated by spaces
    bool may_take_compat, may_refuse_compat;
} Brands;

Brands brands_of(const Gpu *gpu);
