#include "io/search_filter.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { HALVES = 16 };

// Needles that begin alike share a group, since two that differ also accept mixtures of their
// bytes.
static unsigned group_of(const Needle *needles, size_t index, unsigned *groups, unsigned *used)
{
    for (size_t other = 0; other < index; other++)
        if (needles[other].length >= FILTER_BYTES && needles[index].length >= FILTER_BYTES &&
            memcmp(needles[other].bytes, needles[index].bytes, FILTER_BYTES) == 0)
            return groups[other];
    return (*used)++ % CHAR_BIT;
}

static void accept_needle(SearchFilter *filter, Needle needle, uint8_t group_bit)
{
    for (size_t at = 0; at < MIN(needle.length, FILTER_BYTES); at++) {
        uint8_t byte = (uint8_t)needle.bytes[at];
        for (size_t copy = 0; copy < WIDEST_VECTOR; copy += HALVES) {
            filter->low[at][copy + byte % HALVES] |= group_bit;
            filter->high[at][copy + byte / HALVES] |= group_bit;
        }
    }
    for (size_t at = needle.length; at < FILTER_BYTES; at++) { // past its end, any byte will do
        for (size_t entry = 0; entry < WIDEST_VECTOR; entry++) {
            filter->low[at][entry] |= group_bit;
            filter->high[at][entry] |= group_bit;
        }
    }
}

void search_filter_init(SearchFilter *filter, const Needle *needles, size_t count)
{
    *filter = (SearchFilter){.vector_size = 16};
    unsigned groups[SEARCH_MAX_NEEDLES], used = 0;
    for (size_t i = 0; i < count; i++) {
        groups[i] = group_of(needles, i, groups, &used);
        accept_needle(filter, needles[i], (uint8_t)(1 << groups[i]));
    }
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        filter->vector_size = __builtin_cpu_supports("avx512bw") ? 64 : 32;
#endif
}

// One loop for each size of vector. `look_up(table, halves)` is the CPU's instruction.
#define DEFINE_NEXT(name, SIZE, look_up)                                                           \
    static size_t name(const SearchFilter *filter, const uint8_t *bytes, size_t from, size_t end,  \
                       uint8_t *restrict marks)                                                    \
    {                                                                                              \
        typedef uint8_t Vector __attribute__((vector_size(SIZE), aligned(1), may_alias));          \
        typedef uint64_t Words __attribute__((vector_size(SIZE)));                                 \
        for (; from < end; from += FILTER_BLOCK_SIZE) {                                            \
            Words any = {0};                                                                       \
            for (size_t offset = 0; offset < FILTER_BLOCK_SIZE; offset += (SIZE)) {                \
                Vector groups = ~(Vector){0};                                                      \
                for (size_t at = 0; at < FILTER_BYTES; at++) {                                     \
                    Vector here = *(const Vector *)(bytes + from + offset + at);                   \
                    groups &= (Vector)look_up(*(const Vector *)filter->low[at], here & 0xF) &      \
                              (Vector)look_up(*(const Vector *)filter->high[at], here >> 4);       \
                }                                                                                  \
                *(Vector *)(marks + offset) = groups;                                              \
                any |= (Words)groups;                                                              \
            }                                                                                      \
            uint64_t found = 0;                                                                    \
            for (size_t i = 0; i < (SIZE) / sizeof found; i++)                                     \
                found |= any[i];                                                                   \
            if (found)                                                                             \
                break;                                                                             \
        }                                                                                          \
        return from;                                                                               \
    }

// clang-format off
#ifdef __clang__
DEFINE_NEXT(next_by_16, 16, __builtin_shufflevector)
#else
DEFINE_NEXT(next_by_16, 16, __builtin_shuffle)
#endif

#ifdef __x86_64__
#define LOOK_UP_32(table, halves) _mm256_shuffle_epi8((__m256i)(table), (__m256i)(halves))
#define LOOK_UP_64(table, halves) _mm512_shuffle_epi8((__m512i)(table), (__m512i)(halves))
__attribute__((target("avx2"))) DEFINE_NEXT(next_by_32, 32, LOOK_UP_32)
__attribute__((target("avx512bw"))) DEFINE_NEXT(next_by_64, 64, LOOK_UP_64)
#endif

size_t search_filter_next(const SearchFilter *filter, const uint8_t *bytes, size_t from, size_t end,
                          uint8_t marks[FILTER_BLOCK_SIZE])
// clang-format on
{
#ifdef __x86_64__
    if (filter->vector_size > 16)
        return (filter->vector_size == 64 ? next_by_64 : next_by_32)(filter, bytes, from, end,
                                                                     marks);
#endif
    return next_by_16(filter, bytes, from, end, marks);
}
