// The result of `check`, for a CI summary or a bug report.
#include <ctype.h>
#include <string.h>

#include "report/grid.h"
#include "report/parts.h"
#include "report/places.h"
#include "report/report.h"

// An underscore within a word means nothing to Markdown, and targets are full of them.
const char *markdown_escaped(Arena *arena, const char *raw)
{
    const char *start = str_printable(arena, raw);
    Text text = {.arena = arena};
    for (const char *at = start; *at; at++) {
        bool in_word =
            at > start && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        bool makes_link = at - start >= 3 && strncasecmp(at - 3, "www.", 4) == 0;
        if (strchr("\\`*[]<>|&~$#@:", *at) || (*at == '_' && !in_word) || makes_link)
            text_add_bytes(&text, "\\", 1);
        text_add_bytes(&text, at, 1);
    }
    return text_string(&text);
}

static void write_headings(Text *text, const Grid *grid)
{
    Arena *arena = text->arena;
    text_add(text, "| |");
    EACH (column, &grid->columns) {
        const char *name = group_name(arena, &column->place);
        text_add(
            text, " %s |",
            markdown_escaped(arena, name ? str_format(arena, "%s on %s",
                                                      short_gpu_name(arena, &column->place), name)
                                         : column->gpu));
    }
    text_add(text, "\n|---|");
    EACH (column, &grid->columns)
        text_add(text, "---|");
}

static void write_drivers(Text *text, const Grid *grid)
{
    text_add(text, "\n| Driver |");
    EACH (column, &grid->columns)
        text_add(text, " %s |", column_driver(text->arena, column));
    text_add(text, "\n| Lowest driver |");
    EACH (column, &grid->columns)
        text_add(text, " %s |", column_lowest_driver(text->arena, column));
}

static void write_grid(Text *text, const Grid *grid, bool is_verbose)
{
    enum { LABEL_WIDTH = 60 };
    Arena *arena = text->arena;
    size_t left_out = 0;
    write_headings(text, grid);
    EACH (row, &grid->rows) {
        if (row->package && row->worst == VERDICT_RUNS && !is_verbose) {
            left_out += row->alike.count;
            continue;
        }
        text_add(text, "\n| %s%s%s |", row->package ? "&emsp;" : "",
                 markdown_escaped(arena, row_label(arena, row, LABEL_WIDTH)),
                 row->is_uncounted ? UNCOUNTED_MARK : "");
        for (size_t column = 0; column < grid->columns.count; column++)
            text_add(text, row->cells[column].verdict > VERDICT_JIT ? " **%s** |" : " %s |",
                     row->cells[column].name);
    }
    if (grid->has_nvidia_gpu)
        write_drivers(text, grid);
    text_add(text, "\n");
    if (left_out)
        text_add(text, "\n%s.\n", run_everywhere(arena, left_out, "package"));
}

// The fence is longer than any run of backticks in the text, so nothing in it can close the block.
void write_verbatim(Page *page, const char *text)
{
    size_t longest = 2;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    char *fence = NEW_ARRAY(page->arena, char, longest + 2);
    memset(fence, '`', longest + 1);
    text_add(&page->text, "\n%stext%s%s\n", fence, text, fence);
}

void write_check_markdown(Page *page, const CheckReport *report)
{
    enum { LINES_OF_DETAILS = 60 };
    Arena *arena = page->arena;
    const Judgements *judgements = &report->judgements;
    Grid grid = grid_of(arena, judgements, report->is_verbose);
    if (report->failure)
        text_add(&page->text, "### gpuvet: %s\n\n", markdown_escaped(arena, report->failure));
    else
        text_add(&page->text, "### gpuvet: %s %s\n\n", verdict_name(worst_verdict(judgements)),
                 share_of_checks(arena, judgements));
    write_grid(&page->text, &grid, report->is_verbose);
    Page details = blank_page(arena);
    write_check_details(&details, report, LINES_OF_DETAILS);
    write_lock_notes(&details, judgements);
    if (details.lines)
        write_verbatim(page, text_string(&details.text));
}
