// What people call a GPU: a product, a target or a cloud instance type, perhaps with a count.
#pragma once

#include "machine/product_names.h"

enum { MAX_NAME_LENGTH = 200 };

// An unknown or ambiguous name is an error that lists the candidates.
const Error *gpu_from_name(Arena *arena, const ProductTable *table, const char *typed, Gpu *gpu);
// "8.6", "86", "sm_86", "9.0a", "80-real" or "8.6+PTX". False for anything else.
bool arch_from_name(Arena *arena, const char *name, Arch *arch);
