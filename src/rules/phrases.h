// Finds the phrases of tables/runtime_errors.h in a text, whatever its case and punctuation.
#pragma once

#include <stdint.h>

#include "base/text.h"

// The letters and digits of a text, in lower case, each with where it stood.
typedef struct {
    const char *text;
    char *letters;
    uint32_t *places;
    size_t count;
} ReducedText;

// Without colour codes, and without the code that a traceback quotes. The text is under 4 GiB.
ReducedText reduce_text(Arena *arena, const char *text);
// The last few places in the text where the phrase starts, as a log may repeat an error for ever.
Strings phrase_places(Arena *arena, const ReducedText *reduced, const char *phrase);
// The line that `at` is in, trimmed, without colour codes, and cut if it is very long.
const char *line_around(Arena *arena, const char *text, const char *at);
// The same from a line's start, and not trimmed.
const char *plain_line(Arena *arena, const char *start);
