// The results of `check` as a grid: inputs and their packages down, GPUs across.
#pragma once

#include "base/map.h"
#include "model/finding.h"

typedef struct {
    Judgement place;           // its machine, GPU and driver, and the worst verdict there
    const char *gpu, *detail;  // the two lines of its heading
    bool has_no_lowest_driver; // for some input; otherwise `place.min_driver` suits them all
} GridColumn;

typedef struct {
    const char *name; // of the verdict; "" where a result says nothing of the package
    Verdict verdict;
} GridCell;

typedef struct {
    const Inventory *inventory;
    const Judgement **results; // of that input, one for each column; NULL where it was not judged
    const Package *package;    // NULL in the row of the input itself
    const char *label;
    GridCell *cells;
    Verdict worst;
    Strings alike;     // the names of the packages that the row stands for
    bool is_uncounted; // the package has a fault that its input's verdict leaves out
} GridRow;

typedef VEC(GridRow) GridRows;

typedef struct {
    VEC(GridColumn) columns;
    Map column_of; // by the address of a judgement's place
    GridRows rows;
    size_t inputs;
    bool has_nvidia_gpu; // only NVIDIA's GPUs have a lowest driver
} Grid;

// Packages that errors are about come first, and then the worst. Unless `keeps_every_row`, those of
// one input that have the same verdicts share a row, as do all that run everywhere.
Grid grid_of(Arena *arena, const Judgements *judgements, bool keeps_every_row);
// For a row of packages, as many of their names as fit in `width`.
const char *row_label(Arena *arena, const GridRow *row, size_t width);
size_t grid_column(Arena *arena, const Grid *grid, const Judgement *judgement);
const char *column_driver(Arena *arena, const GridColumn *column);
// "none" if no driver would help, and "-" where the question does not arise.
const char *column_lowest_driver(Arena *arena, const GridColumn *column);
// Marks the label of a package that does not count.
#define UNCOUNTED_MARK " (not counted)"
// "3 packages run everywhere"
const char *run_everywhere(Arena *arena, size_t count, const char *noun);
