#include "io/search.h"

#include <assert.h>
#include <string.h>

enum {
    WINDOW_SIZE = 128 * 1024, // stays in the second-level cache between the read and the search
    LANE_COUNT = 16,
    OVERLAP = SEARCH_MAX_NEEDLE_LENGTH + LANE_COUNT,
};

// The compiler maps this type to SSE2 or NEON.
typedef int8_t Lanes __attribute__((vector_size(LANE_COUNT)));

Search search_begin(Arena *arena, Source source, const Needle *needles, size_t needle_count)
{
    assert(needle_count <= SEARCH_MAX_NEEDLES);
    return (Search){
        .source = source,
        .needles = needles,
        .needle_count = needle_count,
        .window = arena_buffer(arena, MIN(source.size, WINDOW_SIZE) + OVERLAP),
    };
}

// The window holds the positions to try, and enough after them to finish any needle.
static bool fill_window(Search *search)
{
    uint64_t left = search->source.size - search->position;
    size_t tried = MIN(left, WINDOW_SIZE), available = MIN(left, tried + OVERLAP);
    search->window_start = search->position;
    search->window_end = search->position + tried;
    memset(search->window + available, 0, tried + OVERLAP - available);
    return source_read(search->source, search->position, available, search->window);
}

static Lanes load_lanes(const uint8_t *bytes)
{
    Lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

// Skips the blocks in which no position has both the first and the last byte of a needle.
static size_t next_promising_block(const Search *search, size_t from, size_t end)
{
    // Spare slots repeat a needle: a loop of fixed length is unrolled, and stays in registers.
    Lanes first[SEARCH_MAX_NEEDLES], last[SEARCH_MAX_NEEDLES];
    size_t last_at[SEARCH_MAX_NEEDLES];
    for (size_t i = 0; i < SEARCH_MAX_NEEDLES; i++) {
        const Needle *needle = &search->needles[i < search->needle_count ? i : 0];
        last_at[i] = needle->length - 1;
        first[i] = (Lanes){0} + (int8_t)needle->bytes[0];
        last[i] = (Lanes){0} + (int8_t)needle->bytes[last_at[i]];
    }
    for (; from < end; from += LANE_COUNT) {
        const uint8_t *block = search->window + from;
        Lanes here = load_lanes(block), hits = {0};
#pragma GCC unroll 8
        for (size_t i = 0; i < SEARCH_MAX_NEEDLES; i++)
            hits |= (here == first[i]) & (load_lanes(block + last_at[i]) == last[i]);
        uint64_t halves[2];
        memcpy(halves, &hits, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return from;
}

static bool matches_at(Search *search, size_t index)
{
    uint64_t offset = search->window_start + index;
    for (size_t i = 0; i < search->needle_count; i++) {
        const Needle *needle = &search->needles[i];
        if (search->window[index] == (uint8_t)needle->bytes[0] &&
            memcmp(search->window + index, needle->bytes, needle->length) == 0 &&
            source_holds(search->source, offset, needle->length)) {
            search->found_at = offset;
            search->found_needle = i;
            search->position = offset + 1;
            return true;
        }
    }
    return false;
}

static bool search_window(Search *search)
{
    size_t end = search->window_end - search->window_start;
    for (size_t index = search->position - search->window_start; index < end;) {
        index = next_promising_block(search, index, end);
        for (size_t block_end = MIN(index + LANE_COUNT, end); index < block_end; index++)
            if (matches_at(search, index))
                return true;
    }
    search->position = search->window_end;
    return false;
}

bool search_next(Search *search)
{
    while (search->position < search->source.size) {
        if (search->position >= search->window_end && !fill_window(search))
            return false;
        if (search_window(search))
            return true;
    }
    return false;
}
