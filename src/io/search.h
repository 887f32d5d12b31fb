// Looks for several byte strings at once, in one pass and in constant memory.
#pragma once

#include "io/search_filter.h"
#include "io/source.h"

enum { SEARCH_MAX_NEEDLE_LENGTH = 64 };

// clang-format off
#define NEEDLE(literal) {literal, sizeof(literal) - 1}
// clang-format on

typedef struct {
    Source source;
    const Needle *needles;
    size_t needle_count;
    SearchFilter filter;
    uint8_t *window;
    uint64_t window_start, window_end;
    uint64_t position; // where the search goes on; move it forward to skip bytes
    uint64_t found_at;
    size_t found_needle;
} Search;

Search search_begin(Arena *arena, Source source, const Needle *needles, size_t needle_count);
// Finds the next occurrence of any needle, and sets `found_at` and `found_needle`.
bool search_next(Search *search);
