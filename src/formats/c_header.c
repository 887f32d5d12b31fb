// The numbers that a C header defines.
#include <ctype.h>
#include <string.h>

#include "formats/formats.h"

#define BLANKS " \t\f\v"

enum { MAX_MACRO_CHAIN = 16, MAX_NUMBER = 999999999 };

// Leaves ASCII with "\n" line ends and no continuations. That also drops a byte order mark, and
// the zeros of UTF-16.
static void make_plain(char *text, size_t size)
{
    char *out = text, previous = 0;
    for (size_t i = 0; i < size; i++) {
        char c = text[i];
        if (!c || !isascii((unsigned char)c))
            continue;
        bool ends_line = c == '\r' || (c == '\n' && previous != '\r');
        if (ends_line && previous == '\\' && out > text)
            out--;
        else if (ends_line)
            *out++ = '\n';
        else if (c != '\n')
            *out++ = c;
        previous = c;
    }
    *out = '\0';
}

static void blank_comments(char *at)
{
    while (*(at += strcspn(at, "/\""))) {
        size_t length = 1;
        if (*at == '"') {
            length += strcspn(at + 1, "\"\n");
            length += at[length] == '"';
        } else if (at[1] == '/' || at[1] == '*') {
            const char *end = at[1] == '*' ? strstr(at + 2, "*/") : NULL;
            length = end ? (size_t)(end + 2 - at) : strcspn(at, at[1] == '/' ? "\n" : "");
            memset(at, ' ', length);
        }
        at += length;
    }
}

// How many conditions deep a line is within an `#if 0`.
static size_t depth_after(size_t depth, const char *directive, const char *first_word)
{
    if (str_starts(directive, "if"))
        return depth ? depth + 1 : str_equal(directive, "if") && str_equal(first_word, "0");
    if (depth && (str_equal(directive, "endif") || (depth == 1 && str_starts(directive, "el"))))
        return depth - 1;
    return depth;
}

Map c_header_macros(Arena *arena, Source file, size_t most)
{
    Map macros = {0};
    size_t size = MIN(file.size, most), dead_depth = 0;
    char *text = source_load(arena, file, 0, size), *lines, *words;
    if (!text)
        return macros;
    make_plain(text, size);
    if (size < file.size && strrchr(text, '\n'))
        *strrchr(text, '\n') = '\0'; // the last line may stop within a number
    blank_comments(text);
    for (char *line = strtok_r(text, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines)) {
        line += strspn(line, BLANKS);
        const char *directive = *line == '#' ? strtok_r(line + 1, BLANKS, &words) : NULL;
        if (!directive)
            continue;
        const char *name = strtok_r(NULL, BLANKS, &words);
        dead_depth = depth_after(dead_depth, directive, name);
        if (dead_depth || !name || !str_equal(directive, "define") || map_get(&macros, name))
            continue;
        const char *value = strtok_r(NULL, BLANKS "()", &words);
        if (value && !strtok_r(NULL, BLANKS "()", &words))
            map_put(arena, &macros, name, value);
    }
    return macros;
}

bool c_header_number(const Map *macros, const char *name, uint32_t *number)
{
    for (int step = 0; step < MAX_MACRO_CHAIN && (name = map_get(macros, name)); step++) {
        if (!isdigit((unsigned char)*name))
            continue;
        char *end;
        unsigned long value = strtoul(name, &end, 0);
        *number = (uint32_t)value;
        return value <= MAX_NUMBER && !end[strspn(end, "uUlL")];
    }
    return false;
}
