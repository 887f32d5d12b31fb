// Rows of separated values, quoted as RFC 4180 says.
#include <string.h>

#include "paste/paste.h"

enum { MAX_CELL_LINES = 20 };

// Reads from after the opening quote. Returns what follows the closing one, or NULL without one.
static const char *read_quoted(const Strings *lines, size_t *at, const char *from, Text *cell)
{
    for (size_t line = *at;;) {
        const char *quote = strchrnul(from, '"');
        text_add_bytes(cell, from, (size_t)(quote - from));
        if (!*quote) {
            if (++line == lines->count || line - *at > MAX_CELL_LINES)
                return NULL;
            text_add_bytes(cell, " ", 1);
            from = lines->items[line];
        } else if (quote[1] == '"') {
            text_add_bytes(cell, "\"", 1);
            from = quote + 2;
        } else {
            *at = line;
            return quote + 1;
        }
    }
}

Strings csv_row(Arena *arena, const Strings *lines, size_t *at, char separator)
{
    Strings cells = {0};
    for (const char *rest = lines->items[*at];; rest++) {
        rest += strspn(rest, separator == '\t' ? " " : " \t");
        Text cell = {.arena = arena};
        size_t last = *at;
        const char *after = *rest == '"' ? read_quoted(lines, &last, rest + 1, &cell) : NULL;
        // A stray quote in prose must not swallow the rows below it.
        if (after && last > *at && *after && *after != separator)
            after = NULL;
        *at = after ? last : *at;
        cell.length = after ? cell.length : 0;
        rest = after ? after : rest;
        const char *end = strchrnul(rest, separator);
        text_add_bytes(&cell, rest, (size_t)(end - rest));
        PUSH(arena, &cells, str_trim(arena, cell.chars));
        if (!*end)
            return cells;
        rest = end;
    }
}

char csv_separator(const char *line)
{
    bool is_quoted = false;
    for (; *line; line++) {
        is_quoted ^= *line == '"';
        if (!is_quoted && strchr(",;\t|", *line))
            return *line;
    }
    return ',';
}
