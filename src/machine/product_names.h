// Finds a product by its name, however that is spelled.
#pragma once

#include "base/error.h"
#include "model/machine.h"

// The tables' products, with their names as words.
typedef struct ProductTable ProductTable;

ProductTable *product_table_new(Arena *arena);
// False for a name that is unknown or ambiguous.
bool gpu_from_product(Arena *arena, const ProductTable *table, const char *text, Gpu *gpu);
// Says whether the name is unknown or ambiguous, and lists the candidates.
const Error *product_name_error(Arena *arena, const ProductTable *table, const char *text);
// For a name that a table cut off. 0 unless all the products that begin so have one arch.
Arch arch_from_cut_name(Arena *arena, const ProductTable *table, const char *start);
