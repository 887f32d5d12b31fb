// TOML 1.1, read into the values that JSON has.
#include <string.h>

#include "formats/formats.h"
#include "formats/toml_library.h"

// A limit is needed, since a few bytes of TOML can take hundreds of bytes of memory that no arena
// counts.
enum { MAX_VALUES = 1 << 20 };

static bool starts_with_three(const char *at, const char *end, char quote)
{
    return end - at >= 3 && at[0] == quote && at[1] == quote && at[2] == quote;
}

// `at` is the opening quote.
static const char *past_string(const char *at, const char *end)
{
    char quote = *at;
    bool has_lines = starts_with_three(at, end, quote);
    for (at += has_lines ? 3 : 1; at < end; at++) {
        if (*at == '\\' && quote == '"' && at + 1 < end)
            at++;
        else if (!has_lines && (*at == quote || *at == '\n'))
            return at + 1;
        else if (has_lines && starts_with_three(at, end, quote) &&
                 !starts_with_three(at + 1, end, quote)) // its text may end with quotes
            return at + 3;
    }
    return end;
}

// toml++ recurses once for each part of a dotted key, and sets no limit on them.
static const Error *check_limits(Arena *arena, const char *at, const char *end)
{
    for (size_t values = 0, dots = 0; at < end;) {
        if (*at == '"' || *at == '\'') {
            at = past_string(at, end);
        } else if (*at == '#') {
            const char *line_end = memchr(at, '\n', (size_t)(end - at));
            at = line_end ? line_end : end;
        } else {
            char c = *at++;
            dots = c == '\n' || c == '=' || c == ',' ? 0 : dots + (c == '.');
            values += c == '=' || c == ',' || c == '.' || c == '[';
        }
        if (dots >= TOML_MAX_DEPTH)
            return error_new(arena, ERROR_LIMIT, "has a key of more than %d parts", TOML_MAX_DEPTH);
        if (values > MAX_VALUES)
            return error_new(arena, ERROR_LIMIT, "has more than %d values", MAX_VALUES);
    }
    return NULL;
}

static void release(void *value)
{
    json_decref(value);
}

const Error *toml_parse(Arena *arena, const char *text, size_t length, json_t **table)
{
    if (length > TOML_MAX_BYTES)
        return error_new(arena, ERROR_LIMIT, "is larger than %d MiB", TOML_MAX_BYTES >> 20);
    if (length >= 2 && (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2)))
        return error_new(arena, ERROR_UNSUPPORTED, "is UTF-16; save it as UTF-8");
    TRY(check_limits(arena, text, text + length));
    TomlFault fault;
    *table = toml_library_parse(text, length, &fault);
    if (!*table && !fault.line)
        arena_out_of_memory(arena);
    if (!*table)
        return error_new(arena, ERROR_DAMAGED, "is not valid TOML, at line %u: %s", fault.line,
                         fault.cause);
    arena_defer(arena, release, *table);
    return NULL;
}
