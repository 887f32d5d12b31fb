// `inspect --tree`: which copy of each library wins, and why.
#include "base/map.h"
#include "base/path.h"
#include "report/parts.h"

enum { MAX_INDENT = 40 };

static const char *const need_names[] = {[NEED_UNSEEN] = "unseen",
                                         [NEED_OPTIONAL] = "optional",
                                         [NEED_FEATURE] = "feature",
                                         [NEED_ESSENTIAL] = "essential"};

typedef struct {
    const LoadedFile *needed_by; // NULL for a root
    LoadEdge edge;
    size_t depth;
} Row;

typedef VEC(Row) Rows;

// The files that the roots lead to.
static Map reachable_from(Arena *arena, const LoadedFiles *roots)
{
    Map reached = {0};
    LoadedFiles pending = {0};
    APPEND(arena, &pending, roots);
    while (pending.count) {
        const LoadedFile *file = pending.items[--pending.count];
        if (file && map_add(arena, &reached, str_address(arena, file)))
            EACH (edge, &file->edges)
                PUSH(arena, &pending, edge->file);
    }
    return reached;
}

// Each file is listed once: under the file whose search found it or, if that is not in this tree,
// under the first file that needs it. Files in `expanded` were shown by an earlier tree, and are
// not expanded again.
static Rows rows_of(Arena *arena, const EntryPoint *entry, Map *expanded)
{
    Rows rows = {0}, pending = {0};
    Map shown = {0}, in_tree = reachable_from(arena, &entry->roots);
    for (size_t i = entry->roots.count; i > 0; i--)
        PUSH(arena, &pending,
             {NULL, {entry->roots.items[i - 1]->name, entry->roots.items[i - 1], false}, 0});
    while (pending.count) {
        Row row = pending.items[--pending.count];
        const LoadedFile *file = row.edge.file;
        if (!map_add(arena, &shown, file ? str_address(arena, file) : row.edge.name))
            continue;
        PUSH(arena, &rows, row);
        bool is_new = file && map_add(arena, expanded, str_address(arena, file));
        for (size_t i = is_new ? file->edges.count : 0; i > 0; i--) {
            LoadEdge edge = file->edges.items[i - 1];
            const LoadedFile *finder = edge.file ? edge.file->requester : NULL;
            if (!finder || finder == file || !map_get(&in_tree, str_address(arena, finder)))
                PUSH(arena, &pending, {file, edge, row.depth + 1});
        }
    }
    return rows;
}

static void write_row(Page *page, const Row *row)
{
    Arena *arena = page->arena;
    const LoadedFile *file = row->edge.file;
    if (!row->needed_by) {
        page_add(page, STYLE_BOLD, "%s", file->binary ? file->binary->name : file->name);
        page_end_line(page);
        return;
    }
    page_tab(page, MIN(2 * row->depth, MAX_INDENT));
    page_add(page, STYLE_PLAIN, "%s => ", row->edge.name);
    if (!file)
        page_add(page, STYLE_BAD, "does not load");
    else if (!file->path)
        page_add(page, STYLE_PLAIN, "%s", via_text(arena, file));
    else
        page_add(page, STYLE_PLAIN, "%s (%s)", path_collapse(arena, file->path),
                 via_text(arena, file));
    page_line(page, "%s", row->edge.at_run_time ? " [at run time]" : "");
}

void write_tree(Page *page, const Inventory *inventory)
{
    Map expanded = {0};
    EACH (entry, &inventory->entry_points) {
        Rows rows = rows_of(page->arena, entry, &expanded);
        EACH (row, &rows)
            write_row(page, row);
        if (rows.count)
            page_end_line(page);
    }
}

static void put_row(Json item, const Row *row)
{
    const LoadedFile *file = row->edge.file;
    const Package *package = file && file->binary ? file->binary->package : NULL;
    put_string(item, "name", row->edge.name);
    put_string(item, "needed_by", row->needed_by ? row->needed_by->path : NULL);
    put_bool(item, "at_run_time", row->edge.at_run_time);
    put_string(item, "path", file ? file->path : NULL);
    put_string(item, "package", package ? package->name : NULL);
    put_string(item, "via", file ? via_name(file->via) : NULL);
    put_string(item, "path_entry", file ? file->folder : NULL);
    put_string(item, "path_entry_of", file && file->folder_from ? file->folder_from->path : NULL);
}

void put_tree(Json list, const Inventory *inventory)
{
    Map expanded = {0};
    EACH (entry, &inventory->entry_points) {
        if (entry->request->is_whole_package || entry->request->is_inherited)
            continue;
        Json item = put_object(list, NULL);
        put_string(item, "input", inventory->input);
        put_string(item, "entry", entry->request->binary->name);
        put_string(item, "need", need_names[entry->request->need]);
        put_string(item, "loaded_by_import", entry->request->loaded_by_import);
        Json loads = put_list(item, "loads");
        Rows rows = rows_of(list.arena, entry, &expanded);
        EACH (row, &rows)
            put_row(put_object(loads, NULL), row);
    }
}
