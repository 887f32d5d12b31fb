#include "report/markdown.h"

#include <ctype.h>
#include <string.h>

#include "report/check.h"
#include "report/grid.h"

// An underscore within a word means nothing to Markdown, and targets are full of them.
static const char *escaped(Arena *arena, const char *raw)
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

static void write_grid(Page *page, const Grid *grid)
{
    Arena *arena = page->arena;
    Text *text = &page->text;
    text_add(text, "| |");
    for (size_t column = 0; column < grid->width; column++)
        text_add(text, " %s, %s |", escaped(arena, grid->gpus.items[column]),
                 escaped(arena, grid->details.items[column]));
    text_add(text, "\n|---|");
    for (size_t column = 0; column < grid->width; column++)
        text_add(text, "---|");
    EACH (row, &grid->rows) {
        text_add(text, "\n| %s%s |", row->package ? "&emsp;" : "", escaped(arena, row->label));
        for (size_t column = 0; column < grid->width; column++) {
            Verdict verdict;
            const char *name = grid_verdict(row, column, &verdict) ? verdict_name(verdict) : "";
            text_add(text, *name && verdict > VERDICT_JIT ? " **%s** |" : " %s |", name);
        }
    }
    text_add(text, "\n");
}

// The fence is longer than any run of backticks in the text, so nothing in it can close the block.
static void write_verbatim(Page *page, const char *text)
{
    size_t longest = 2;
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        longest = MAX(longest, strspn(at, "`"));
    char *fence = NEW_ARRAY(page->arena, char, longest + 2);
    memset(fence, '`', longest + 1);
    text_add(&page->text, "\n%stext%s%s\n", fence, text, fence);
}

void write_check_markdown(Page *page, const Judgements *judgements)
{
    Arena *arena = page->arena;
    Grid grid = grid_of(arena, judgements);
    text_add(&page->text, "### gpuvet: %s\n\n", verdict_name(worst_verdict(judgements)));
    write_grid(page, &grid);
    Page details = {.arena = arena, .text.arena = arena};
    write_check_details(&details, judgements);
    if (details.text.length)
        write_verbatim(page, text_string(&details.text));
}
