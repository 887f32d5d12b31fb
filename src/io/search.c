#include "io/search.h"

#include <assert.h>
#include <string.h>

#include "io/workers.h"

enum {
    WINDOW_SIZE = 128 * 1024, // stays in the second-level cache between the read and the search
    WINDOW_AFTER_SKIP = 256,
    OVERLAP = SEARCH_MAX_NEEDLE_LENGTH + FILTER_BLOCK_SIZE,
};

Search search_begin(Arena *arena, Source source, const Needle *needles, size_t needle_count)
{
    assert(needle_count <= SEARCH_MAX_NEEDLES);
    Search search = {
        .source = source,
        .needles = needles,
        .needle_count = needle_count,
        .window = arena_buffer(arena, MIN(source.size, WINDOW_SIZE) + OVERLAP),
    };
    search_filter_init(&search.filter, needles, needle_count);
    return search;
}

// The parts that a caller skips come in runs, as cuFFT's containers do, so little is read after a
// skip.
static size_t next_window_size(const Search *search)
{
    size_t last = search->window_end - search->window_start;
    if (search->position > search->window_end)
        return WINDOW_AFTER_SKIP;
    return last ? MIN(4 * last, WINDOW_SIZE) : WINDOW_SIZE;
}

// The window holds the positions to try, and enough after them to finish any needle.
static bool fill_window(Search *search)
{
    wait_for_urgent_jobs();
    uint64_t left = search->source.size - search->position;
    size_t tried = MIN(left, next_window_size(search)), available = MIN(left, tried + OVERLAP);
    search->window_start = search->position;
    search->window_end = search->position + tried;
    memset(search->window + available, 0, tried + OVERLAP - available);
    return source_read(search->source, search->position, available, search->window);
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

static bool matches_in_block(Search *search, size_t block, size_t count, const uint8_t *marks)
{
    for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
        uint64_t eight;
        memcpy(&eight, marks + at, sizeof eight);
        for (size_t i = at; eight && i < MIN(at + sizeof eight, count); i++)
            if (marks[i] && matches_at(search, block + i))
                return true;
    }
    return false;
}

static bool search_window(Search *search)
{
    size_t end = search->window_end - search->window_start;
    uint8_t marks[FILTER_BLOCK_SIZE];
    for (size_t block = search->position - search->window_start;
         (block = search_filter_next(&search->filter, search->window, block, end, marks)) < end;
         block += FILTER_BLOCK_SIZE)
        if (matches_in_block(search, block, MIN(end - block, FILTER_BLOCK_SIZE), marks))
            return true;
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
