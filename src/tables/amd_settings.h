// The variables that change what the HSA runtime takes a GPU to be.
#pragma once

#include "model/machine.h"

#define OVERRIDE_VARIABLE "HSA_OVERRIDE_GFX_VERSION"
#define XNACK_VARIABLE "HSA_XNACK"

// The values of the two, each NULL if it is not set. False if the runtime would refuse the first.
bool amd_settings_apply(const char *override, const char *xnack, Gpu *gpu);
// "HSA_OVERRIDE_GFX_VERSION=9.0.10"
const char *override_setting(Arena *arena, Arch arch);
