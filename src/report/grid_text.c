// The verdicts of several results, as text.
#include <string.h>

#include "report/grid.h"
#include "report/parts.h"
#include "report/places.h"
#include "report/table.h"

enum { MAX_PACKAGE_LINES = 6, MAX_GPU_WIDTH = 36, MAX_MEMBERS = 4 };
enum { NARROWEST_LABEL = 24, WIDEST_LABEL = 48 };

typedef struct {
    Arena *arena;
    Grid grid;
    bool is_verbose;
    bool has_names, has_drivers;
} View;

// The rows that are shown, and the counts of the others.
typedef struct {
    GridRows rows;
    size_t packages_left_out, packages_that_run, inputs_that_run;
} Lines;

static Lines lines_of(const View *view)
{
    Lines lines = {0};
    size_t package_lines = 0;
    bool skips_input = false;
    EACH (row, &view->grid.rows) {
        bool is_counted = row->worst == VERDICT_RUNS && !view->is_verbose;
        if (!row->package) {
            skips_input = is_counted && view->grid.inputs > 1;
            lines.inputs_that_run += skips_input;
        }
        if (skips_input || (!row->package && view->grid.inputs == 1))
            continue;
        if (is_counted)
            lines.packages_that_run += row->alike.count;
        else if (row->package && !view->is_verbose && ++package_lines > MAX_PACKAGE_LINES)
            lines.packages_left_out += row->alike.count;
        else
            PUSH(view->arena, &lines.rows, *row);
    }
    return lines;
}

static const char *label_of(const View *view, const GridRow *row, size_t width)
{
    Arena *arena = view->arena;
    if (!row->package)
        return row->label;
    const char *indent = view->grid.inputs > 1 ? "  " : "", *mark = row->is_uncounted ? " *" : "";
    width -= strlen(indent) + strlen(mark);
    const char *label = row_label(arena, row, width);
    if (strlen(label) > width && !view->is_verbose) { // a wider table is better than a cut name
        const char *rest =
            row->alike.count > 1 ? str_format(arena, " +%zu", row->alike.count - 1) : "";
        label = str_format(arena, "%s%s", clipped(arena, row->package->name, WIDEST_LABEL), rest);
    }
    return str_format(arena, "%s%s%s", indent, label, mark);
}

// The labels take the room that the other columns leave.
static void add_lines(const View *view, Table *table, const Lines *lines)
{
    Arena *arena = view->arena;
    size_t first = table->count, heading_width = 0;
    EACH (line, &lines->rows) {
        TableRow row = {0};
        add_cell(arena, &row, STYLE_PLAIN, "");
        for (size_t i = 0; i < view->grid.columns.count; i++)
            add_cell(arena, &row, verdict_style(line->cells[i].verdict), line->cells[i].name);
        PUSH(arena, table, row);
    }
    EACH (row, table)
        heading_width = MAX(heading_width, strlen(row->items[0].text));
    size_t room = PAGE_WIDTH - MIN(PAGE_WIDTH, table_width(arena, table) - heading_width);
    room = MIN(MAX(room, NARROWEST_LABEL), WIDEST_LABEL);
    for (size_t i = 0; i < lines->rows.count; i++)
        table->items[first + i].items[0].text =
            str_printable(arena, label_of(view, &lines->rows.items[i], room));
}

// Shows only a driver's branch, unless the machine's driver and the lowest driver share a branch.
static const char *short_driver(Arena *arena, const GridColumn *column, const char *text)
{
    Version own = driver_number(&column->place.driver);
    if (own.count > 1 && column->place.min_driver.version.count > 1 &&
        own.part[0] == column->place.min_driver.version.part[0])
        return text;
    return own.count ? str_slice(arena, text, strcspn(text, ".")) : text;
}

static Table headings_of(const View *view)
{
    enum { NAME, GPU, DRIVER, LOWEST, VERDICT, HEADINGS };
    static const char *const labels[] = {"", "", "driver", "lowest driver", "verdict"};
    Arena *arena = view->arena;
    TableRow rows[HEADINGS] = {0};
    for (size_t i = 0; i < HEADINGS; i++)
        add_cell(arena, &rows[i], STYLE_PLAIN, labels[i]);
    EACH (column, &view->grid.columns) {
        const Judgement *place = &column->place;
        const char *name = place->machine->name;
        if (name && count_members(place) > 1)
            name = str_format(arena, "%s +%zu", name, count_members(place) - 1);
        add_cell(arena, &rows[NAME], STYLE_BOLD, name);
        add_cell(arena, &rows[GPU], STYLE_BOLD, short_gpu_name(arena, place));
        add_cell(arena, &rows[DRIVER], STYLE_PLAIN,
                 short_driver(arena, column, column_driver(arena, column)));
        add_cell(arena, &rows[LOWEST], STYLE_PLAIN,
                 short_driver(arena, column, column_lowest_driver(arena, column)));
        add_cell(arena, &rows[VERDICT], verdict_style(place->verdict),
                 verdict_name(place->verdict));
    }
    Table table = {0};
    for (size_t i = 0; i < HEADINGS; i++)
        if ((i != NAME || view->has_names) && (i != DRIVER || view->has_drivers) &&
            (i != LOWEST || view->grid.has_nvidia_gpu))
            PUSH(arena, &table, rows[i]);
    return table;
}

static const char *members_text(const View *view, const Judgement *place, size_t width)
{
    const MachineGroup *group = place->machine;
    if (count_members(place) == 1)
        return view->is_verbose || !group->name ? group->name
                                                : clipped(view->arena, group->name, width);
    const char *count = str_format(view->arena, "%zu machines: ", group->members.count);
    const char *names = view->is_verbose ? str_join_some(view->arena, &group->members, MAX_MEMBERS)
                                         : join_within(view->arena, &group->members,
                                                       width - MIN(width, strlen(count)));
    return clipped(view->arena, str_format(view->arena, "%s%s", count, names),
                   view->is_verbose ? SIZE_MAX : width);
}

static TableRow machine_row(const View *view, const GridColumn *column, const char *number)
{
    Arena *arena = view->arena;
    TableRow row = {0};
    if (number)
        add_cell(arena, &row, STYLE_BOLD, number);
    add_cell(arena, &row, column ? verdict_style(column->place.verdict) : STYLE_PLAIN,
             column ? verdict_name(column->place.verdict) : "");
    add_cell(arena, &row, STYLE_PLAIN, column ? clipped(arena, column->gpu, MAX_GPU_WIDTH) : "GPU");
    if (view->has_drivers)
        add_cell(arena, &row, STYLE_PLAIN, column ? column_driver(arena, column) : "driver");
    if (view->grid.has_nvidia_gpu)
        add_cell(arena, &row, STYLE_PLAIN,
                 column              ? column_lowest_driver(arena, column)
                 : view->has_drivers ? "lowest"
                                     : "lowest driver");
    return row;
}

// The names come last, and take the room that is left.
static void write_machines(Page *page, const View *view, bool is_numbered)
{
    Arena *arena = view->arena;
    Table table = {0};
    PUSH(arena, &table, machine_row(view, NULL, is_numbered ? "" : NULL));
    EACH (column, &view->grid.columns)
        PUSH(arena, &table,
             machine_row(view, column, is_numbered ? str_format(arena, "%zu", table.count) : NULL));
    size_t room =
        PAGE_WIDTH - MIN(table_width(arena, &table) + 2, PAGE_WIDTH - NARROWEST_LABEL / 2);
    for (size_t i = 0; view->has_names && i < table.count; i++)
        add_cell(arena, &table.items[i], STYLE_PLAIN,
                 i ? members_text(view, &view->grid.columns.items[i - 1].place, room) : "machine");
    write_table(page, &table);
}

// Machines whose names are too wide to head the columns are listed first, and numbered.
static void write_lines(Page *page, const View *view, const Lines *lines)
{
    Arena *arena = view->arena;
    Table table = headings_of(view);
    add_lines(view, &table, lines);
    if (table_width(arena, &table) > PAGE_WIDTH) {
        write_machines(page, view, true);
        TableRow numbers = {0};
        for (size_t i = 0; i <= view->grid.columns.count; i++)
            add_cell(arena, &numbers, STYLE_BOLD, i ? str_format(arena, "%zu", i) : "");
        table = (Table){0};
        PUSH(arena, &table, numbers);
        add_lines(view, &table, lines);
    }
    write_table(page, &table);
}

static void write_counts(Page *page, const Lines *lines)
{
    Arena *arena = page->arena;
    Strings parts = {0};
    if (lines->inputs_that_run)
        PUSH(arena, &parts, run_everywhere(arena, lines->inputs_that_run, "input"));
    if (lines->packages_that_run)
        PUSH(arena, &parts, run_everywhere(arena, lines->packages_that_run, "package"));
    EACH (line, &lines->rows)
        if (line->is_uncounted)
            strings_add_new(arena, &parts, "* does not count for the verdict");
    if (lines->packages_left_out)
        PUSH(arena, &parts,
             str_format(arena, "--verbose shows %s with faults",
                        str_counted(arena, lines->packages_left_out, "more package")));
    if (!parts.count)
        return;
    page_tab(page, 2);
    page_paragraph(page, str_join(arena, &parts, "; "));
}

void write_grid_text(Page *page, const CheckReport *report)
{
    View view = {page->arena, grid_of(page->arena, &report->judgements, report->is_verbose),
                 report->is_verbose, has_several_machines(&report->judgements)};
    bool names_any = false;
    EACH (column, &view.grid.columns) {
        view.has_drivers |= column->place.driver.cuda.count > 0;
        names_any |= column->place.machine->name != NULL;
    }
    view.has_names &= names_any;
    Lines lines = lines_of(&view);
    if (lines.rows.count)
        write_lines(page, &view, &lines);
    else
        write_machines(page, &view, false);
    write_counts(page, &lines);
}
