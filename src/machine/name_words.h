// Splits the name of a GPU into words, so that all its spellings become the same.
#pragma once

#include "model/target.h"

// "NVIDIA GeForce RTX 4070 Ti" has the brand "rtx" and the model "4070", "ti".
typedef struct {
    Strings brands, model;
} NameWords;

// Splits into lower-case words, even where they were run together, as in "rtxpro6000" or "h100sxm".
Strings name_split(Arena *arena, const char *text, Vendor vendor);
// Drops the words that say nothing of the chip, and puts the others in the tables' order.
NameWords name_sort(Arena *arena, const Strings *words, Vendor vendor);
// "8xH100", "H100 x 8" and "gpu:h100:8" without the count, and without Slurm's "gpu:".
const char *name_without_count(Arena *arena, const char *text);
