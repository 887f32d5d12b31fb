// The results of `check` as a grid: inputs and their packages down, GPUs across.
#pragma once

#include "model/finding.h"

typedef struct {
    const Judgement *results; // of its input, one for each column
    const Package *package;   // NULL in the row of the input itself
    const char *label;
} GridRow;

typedef struct {
    size_t width;
    Strings gpus, details; // the two lines of each column's heading
    VEC(GridRow) rows;
} Grid;

Grid grid_of(Arena *arena, const Judgements *judgements);
// False if that result says nothing of the row's package.
bool grid_verdict(const GridRow *row, size_t column, Verdict *verdict);
