#include "report/grid.h"

#include "report/check.h"

static bool same_place(const Judgement *a, const Judgement *b)
{
    return a->machine == b->machine && a->gpu.arch == b->gpu.arch && a->gpu.name == b->gpu.name;
}

static const char *column_detail(Arena *arena, const Judgement *judgement)
{
    const char *driver = driver_label(arena, &judgement->driver);
    const Machine *kind = judgement->machine;
    if (!kind->name)
        return driver;
    return str_format(arena, "%s, on %s", driver,
                      kind->members.count ? str_join_some(arena, &kind->members, 2) : kind->name);
}

// A wheel is its one package, and needs no second row.
static void add_rows(Arena *arena, Grid *grid, const Judgement *results)
{
    const Inventory *inventory = results->inventory;
    PUSH(arena, &grid->rows, {results, NULL, inventory->input});
    if (inventory->is_environment)
        EACH (item, &results->packages)
            PUSH(arena, &grid->rows, {results, item->package, package_label(arena, item->package)});
}

Grid grid_of(Arena *arena, const Judgements *judgements)
{
    Grid grid = {.width = 1};
    const Judgement *all = judgements->items;
    while (grid.width < judgements->count && !same_place(all, all + grid.width))
        grid.width++;
    for (size_t column = 0; column < grid.width; column++) {
        PUSH(arena, &grid.gpus, gpu_text(arena, all + column));
        PUSH(arena, &grid.details, column_detail(arena, all + column));
    }
    for (size_t first = 0; first + grid.width <= judgements->count; first += grid.width)
        add_rows(arena, &grid, all + first);
    return grid;
}

bool grid_verdict(const GridRow *row, size_t column, Verdict *verdict)
{
    const Judgement *result = &row->results[column];
    *verdict = result->verdict;
    EACH (item, &result->packages) {
        if (row->package && str_equal(item->package->name, row->package->name) &&
            (item->package == row->package || result->inventory != row->results->inventory)) {
            *verdict = item->verdict;
            return true;
        }
    }
    return !row->package;
}
