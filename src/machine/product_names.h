// Finds a product by its name, however that is spelled.
#pragma once

#include "base/error.h"
#include "model/machine.h"

// An unknown or ambiguous name is an error that lists the candidates.
const Error *gpu_from_product(Arena *arena, const char *text, Gpu *gpu);
// For the start of a name that a table cut off. 0 unless all the products that it may be agree.
Arch arch_from_cut_name(Arena *arena, const char *start);
