// The results of `check` as a grid: inputs and their packages down, GPUs across.
#pragma once

#include "base/map.h"
#include "model/finding.h"

typedef struct {
    const Inventory *inventory;
    const Judgement **results; // of that input, one for each column; NULL where it was not judged
    const Package *package;    // NULL in the row of the input itself
    const char *label;
} GridRow;

typedef struct {
    size_t width;
    Map columns;           // the address of a judgement's place -> its column
    Strings gpus, details; // the two lines of each column's heading
    VEC(GridRow) rows;
} Grid;

Grid grid_of(Arena *arena, const Judgements *judgements);
size_t grid_column(Arena *arena, const Grid *grid, const Judgement *judgement);
// False if that result says nothing of the row's package.
bool grid_verdict(const GridRow *row, size_t column, Verdict *verdict);
