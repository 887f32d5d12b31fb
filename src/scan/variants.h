// Recognises files that are builds of one thing for different GPUs or CUDA releases.
#pragma once

#include "model/inventory.h"

Variant variant_of(Arena *arena, const Binary *binary);
