// Recognises files that are builds of one thing for different GPUs or CUDA releases.
#pragma once

#include "model/binary.h"

// The same text for all the alternatives, or NULL for a file that has no sign of being one.
const char *variant_group_of(Arena *arena, const Binary *binary);
