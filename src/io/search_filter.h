// Finds the positions at which one of several needles may begin, at the same cost for any number.
//
// The needles are dealt into eight groups, a bit for each. For each of a needle's first bytes, one
// table gives the groups that accept a byte's low half, and another its high half. One vector
// instruction looks up 16 to 64 halves. Hyperscan calls this method Teddy.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *bytes;
    size_t length;
} Needle;

enum { SEARCH_MAX_NEEDLES = 32, FILTER_BYTES = 3, FILTER_BLOCK_SIZE = 256, WIDEST_VECTOR = 64 };

typedef struct {
    // Each table has 16 entries, which are repeated to fill a vector.
    uint8_t low[FILTER_BYTES][WIDEST_VECTOR], high[FILTER_BYTES][WIDEST_VECTOR];
    size_t vector_size; // 16, 32 or 64: the widest that this CPU has
} SearchFilter;

void search_filter_init(SearchFilter *filter, const Needle *needles, size_t count);
// Returns the start of the first block from `from` on that has such a position, or a number that is
// at least `end`. That block's `marks` are nonzero at those positions. FILTER_BLOCK_SIZE +
// FILTER_BYTES bytes after `end` must be readable.
size_t search_filter_next(const SearchFilter *filter, const uint8_t *bytes, size_t from, size_t end,
                          uint8_t marks[FILTER_BLOCK_SIZE]);
