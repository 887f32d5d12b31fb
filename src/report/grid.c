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

// NULL unless the input is one package.
static const char *package_name(Arena *arena, const Inventory *inventory)
{
    bool is_package =
        !inventory->is_environment && inventory->shipment.kind && inventory->packages.count;
    return is_package ? package_label(arena, inventory->packages.items[0]) : NULL;
}

// Builds of one release differ only in their files' names.
static const char *input_label(Arena *arena, const Judgements *all, size_t width,
                               const Inventory *inventory)
{
    SCRATCH(scratch, arena);
    const char *name = package_name(arena, inventory);
    for (size_t i = 0; name && i < all->count; i += width)
        if (all->items[i].inventory != inventory &&
            str_equal(package_name(scratch, all->items[i].inventory), name))
            name = NULL;
    return name ? name : inventory->input;
}

static void add_rows(Arena *arena, Grid *grid, const Judgements *all, const Judgement *results)
{
    const Inventory *inventory = results->inventory;
    PUSH(arena, &grid->rows, {results, NULL, input_label(arena, all, grid->width, inventory)});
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
        add_rows(arena, &grid, judgements, all + first);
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
