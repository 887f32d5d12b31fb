// Strings in an arena.
#pragma once

#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>

#include "base/arena.h"
#include "base/vec.h"

#define PRINTF_LIKE(format_at, arguments_at)                                                       \
    __attribute__((format(printf, format_at, arguments_at)))

// A string that is built piece by piece. Start it with `Text text = {.arena = arena}`.
typedef struct {
    Arena *arena;
    char *chars;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_add_bytes(Text *text, const char *bytes, size_t length);
const char *text_string(const Text *text);

char *str_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
// NULL stays NULL.
char *str_copy(Arena *arena, const char *string);
// Copies the list and each string, so the result does not depend on the original's arena.
Strings strings_copy(Arena *arena, const Strings *strings);
char *str_slice(Arena *arena, const char *start, size_t length);
char *str_lower(Arena *arena, const char *string);
char *str_trim(Arena *arena, const char *string);
const char *str_join(Arena *arena, const Strings *strings, const char *separator);
// "a, b and 7 more"
const char *str_join_some(Arena *arena, const Strings *strings, size_t most);
// The non-empty pieces between any of the separator characters.
Strings str_split(Arena *arena, const char *string, const char *separators);
// A key by which a map can hold a pointer.
const char *str_address(Arena *arena, const void *pointer);
// Past the next line end, or at the end of the text.
const char *str_next_line(const char *line);
// "1 container", "2 containers"
const char *str_counted(Arena *arena, size_t count, const char *noun);

// The next two are inline, as one side is nearly always a literal.

// NULL equals only NULL.
static inline bool str_equal(const char *a, const char *b)
{
    return a && b ? *a == *b && strcmp(a, b) == 0 : a == b;
}

static inline bool str_starts(const char *string, const char *prefix)
{
    return !*prefix || (*string == *prefix && strncmp(string, prefix, strlen(prefix)) == 0);
}

bool str_ends(const char *string, const char *suffix);

// Valid UTF-8: other bytes become \xNN.
const char *str_utf8(Arena *arena, const char *string);
// Safe to show on a terminal: control characters become \xNN too.
const char *str_printable(Arena *arena, const char *string);
// The same for a JSON document, in which they become \uNNNN.
const char *str_printable_json(Arena *arena, const char *json);
// How many bytes at its start need no such change.
size_t str_printable_length(const char *string);
// One word of a shell command. It is printable, and a shell reads it as the same bytes.
const char *str_shell_word(Arena *arena, const char *string);

// safe_fnmatch.c: fnmatch() for untrusted text. The C library's allocates for each @(a|b) and calls
// it a mismatch if that fails, can take exponential time or overflow the stack, and follows the
// caller's locale.

enum { GLOB_MAX_LENGTH = 1024 }; // a longer pattern matches nothing

// 0 for a match. It compares bytes, in time that is linear in each argument.
// It has FNM_EXTMATCH but for !(a), FNM_PATHNAME, FNM_PERIOD, FNM_CASEFOLD and FNM_LEADING_DIR.
int safe_fnmatch(const char *glob, const char *text, int flags);

// The usual case: in any letter case, and with ksh's @(a|b).
static inline bool glob_matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// demangle.c: C++ names, for display.

// A copy of the name as it is, if it is not a C++ one or is too long.
const char *demangle(Arena *arena, const char *name);
