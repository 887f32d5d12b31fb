#include "report/grid.h"

#include "report/causes.h"
#include "report/page.h"
#include "report/places.h"

static const char *column_detail(Arena *arena, const Judgement *judgement)
{
    bool is_amd = gpu_vendor(&judgement->gpu) == VENDOR_AMD;
    const char *driver = is_amd ? "ROCm" : driver_label(arena, &judgement->driver);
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
        !inventory->is_environment && inventory->archive_info.kind && inventory->packages.count;
    return is_package ? package_label(arena, inventory->packages.items[0]) : NULL;
}

static bool starts_input(const Judgements *all, const Judgement *judgement)
{
    return judgement == all->items || judgement[-1].inventory->input != judgement->inventory->input;
}

// Labels an input by its package, or by its file if another input is a build of the same release.
static const char *input_label(Arena *arena, const Judgements *all, const Inventory *inventory)
{
    SCRATCH(scratch, arena);
    const char *name = package_name(arena, inventory);
    EACH (other, all)
        if (name && starts_input(all, other) && other->inventory != inventory &&
            str_equal(package_name(scratch, other->inventory), name))
            name = NULL;
    return name ? name : inventory->input;
}

// Returns the input's results, for the caller to fill in.
static const Judgement **add_rows(Arena *arena, Grid *grid, const Judgements *all,
                                  const Judgement *first)
{
    const Inventory *inventory = first->inventory;
    const Judgement **results = NEW_ARRAY(arena, const Judgement *, grid->columns.count);
    PUSH(arena, &grid->rows, {inventory, results, NULL, input_label(arena, all, inventory)});
    grid->inputs++;
    if (package_name(arena, inventory) && inventory->packages.count == 1)
        return results;
    // Collect packages from every result, since a package for one vendor may be missing from the
    // other's columns.
    Map listed = {0};
    for (const Judgement *result = first;
         result < all->items + all->count && result->inventory->input == inventory->input; result++)
        EACH (item, &result->packages)
            if (map_add(arena, &listed, item->package->name) || result == first)
                PUSH(arena, &grid->rows,
                     {inventory, results, item->package, package_label(arena, item->package)});
    return results;
}

size_t grid_column(Arena *arena, const Grid *grid, const Judgement *judgement)
{
    return *(const size_t *)map_get(&grid->column_of, str_address(arena, judgement->place));
}

static void add_column(Arena *arena, Grid *grid, const Judgement *judgement)
{
    const char *key = str_address(arena, judgement->place);
    if (map_get(&grid->column_of, key))
        return;
    map_put(arena, &grid->column_of, key,
            arena_copy(arena, &grid->columns.count, sizeof grid->columns.count));
    Judgement place = {
        .machine = judgement->machine, .gpu = *judgement->place, .driver = judgement->driver};
    PUSH(arena, &grid->columns, {place, gpu_text(arena, &place), column_detail(arena, judgement)});
    grid->has_nvidia_gpu |= gpu_vendor(judgement->place) != VENDOR_AMD;
}

static void sum_up_columns(Grid *grid, const GridRow *input)
{
    EACH (column, &grid->columns) {
        const Judgement *result = input->results[column - grid->columns.items];
        if (!result)
            continue;
        column->place.verdict = MAX(column->place.verdict, result->verdict);
        column->has_no_lowest_driver |=
            !result->min_driver.version.count && result->verdict != VERDICT_CPU_ONLY;
        floor_raise(&column->place.min_driver, result->min_driver);
    }
}

// NULL if the result says nothing of the row's package.
static const PackageVerdict *line_in(const GridRow *row, const Judgement *result)
{
    // Each platform of an image has its own inventory, so across platforms compare packages by
    // name.
    EACH (item, &result->packages)
        if (result->inventory == row->inventory
                ? item->package == row->package
                : str_equal(item->package->name, row->package->name))
            return item;
    return NULL;
}

static void fill_cells(Arena *arena, GridRow *row, size_t width)
{
    row->cells = NEW_ARRAY(arena, GridCell, width);
    for (size_t column = 0; column < width; column++) {
        const Judgement *result = row->results[column];
        const PackageVerdict *line = result && row->package ? line_in(row, result) : NULL;
        const Verdict *verdict = line                      ? &line->verdict
                                 : result && !row->package ? &result->verdict
                                                           : NULL;
        row->cells[column] =
            verdict ? (GridCell){verdict_name(*verdict), *verdict} : (GridCell){""};
        row->is_uncounted |= line && package_is_uncounted(result, line);
        row->worst = MAX(row->worst, row->cells[column].verdict);
    }
}

typedef struct {
    Arena *arena;
    size_t width;
    bool keeps_every_row;
    Map blamed;
    Map row_of; // by the input and the verdicts
    GridRows rows;
} Arranging;

static void add_package(Arranging *arranging, const GridRow *row)
{
    Arena *arena = arranging->arena;
    Text key = {.arena = arena};
    text_add(&key, "%s %d", str_address(arena, row->inventory), row->is_uncounted);
    for (size_t i = 0; i < arranging->width && row->worst != VERDICT_RUNS; i++)
        text_add(&key, " %s", row->cells[i].name);
    const size_t *index =
        arranging->keeps_every_row ? NULL : map_get(&arranging->row_of, key.chars);
    if (!index) {
        index = arena_copy(arena, &arranging->rows.count, sizeof *index);
        map_put(arena, &arranging->row_of, key.chars, index);
        PUSH(arena, &arranging->rows, *row);
    }
    PUSH(arena, &arranging->rows.items[*index].alike, row->package->name);
}

// The rows of an input's packages follow its own.
static void add_input(Arranging *arranging, const GridRow *input, const GridRow *end)
{
    PUSH(arranging->arena, &arranging->rows, *input);
    for (int wanted = 1; wanted >= 0; wanted--)
        for (int worst = VERDICT_FAILS; worst >= VERDICT_RUNS; worst--)
            for (const GridRow *row = input + 1; row < end && row->package; row++)
                if ((int)row->worst == worst &&
                    (worst && map_get(&arranging->blamed, row->package->name)) == wanted)
                    add_package(arranging, row);
}

Grid grid_of(Arena *arena, const Judgements *judgements, bool keeps_every_row)
{
    Grid grid = {0};
    EACH (judgement, judgements)
        add_column(arena, &grid, judgement);
    const Judgement **results = NULL;
    EACH (judgement, judgements) {
        if (!results || starts_input(judgements, judgement))
            results = add_rows(arena, &grid, judgements, judgement);
        results[grid_column(arena, &grid, judgement)] = judgement;
    }
    EACH (row, &grid.rows)
        fill_cells(arena, row, grid.columns.count);
    Arranging arranging = {arena, grid.columns.count, keeps_every_row,
                           blamed_packages(arena, judgements)};
    EACH (row, &grid.rows) {
        if (row->package)
            continue;
        sum_up_columns(&grid, row);
        add_input(&arranging, row, grid.rows.items + grid.rows.count);
    }
    grid.rows = arranging.rows;
    return grid;
}

const char *column_driver(Arena *arena, const GridColumn *column)
{
    const Driver *driver = &column->place.driver;
    if (driver_number(driver).count)
        return driver_version_text(arena, driver_number(driver));
    if (driver->cuda.count)
        return str_format(arena, "CUDA %s", version_text(arena, driver->cuda));
    return gpu_vendor(&column->place.gpu) == VENDOR_AMD ? "-" : "any";
}

const char *column_lowest_driver(Arena *arena, const GridColumn *column)
{
    const Judgement *place = &column->place;
    if (!column->has_no_lowest_driver && place->min_driver.version.count)
        return driver_version_text(arena, place->min_driver.version);
    bool has_driver = !place->machine->has_no_gpu && gpu_vendor(&place->gpu) != VENDOR_AMD;
    return has_driver && place->verdict >= VERDICT_PARTIAL ? "no help" : "-";
}

const char *row_label(Arena *arena, const GridRow *row, size_t width)
{
    return row->alike.count > 1 ? join_within(arena, &row->alike, width) : row->label;
}

const char *run_everywhere(Arena *arena, size_t count, const char *noun)
{
    return str_format(arena, "%s run%s everywhere", str_counted(arena, count, noun),
                      count == 1 ? "s" : "");
}
