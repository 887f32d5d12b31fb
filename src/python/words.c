#include "python/words.h"

#include <limits.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK_BYTES = 64 };

typedef uint8_t Bytes __attribute__((vector_size(16)));

// By its length, and by its first and last eight bytes. It may read eight bytes at `word`.
static uint16_t hash_of(const char *word, size_t length)
{
    uint64_t first, last;
    size_t taken = MIN(length, sizeof first);
    memcpy(&first, word, sizeof first);
    memcpy(&last, word + length - taken, sizeof last);
    uint64_t bytes = (first + 31 * last) << (sizeof first - taken) * CHAR_BIT;
    return (uint16_t)((bytes ^ bytes >> 29 ^ length) * 0x9E3779B97F4A7C15 >> 48);
}

static bool add_hash(WordSet *set, uint16_t hash)
{
    uint64_t bit = UINT64_C(1) << hash % 64, before = set->bits[hash / 64];
    set->bits[hash / 64] = before | bit;
    return !(before & bit);
}

static bool begins_literal(char before)
{
    return before == '"' || before == '\'' || before == '/';
}

void word_set_add(Arena *scratch, WordSet *set, const char *word)
{
    bool is_literal = *word == LITERAL_MARK;
    word += is_literal;
    if (*word)
        add_hash(set, hash_of(str_format(scratch, "%s%*s", word, WORD_PADDING, ""), strlen(word)) ^
                          is_literal);
}

// A bit for each byte of the result of a comparison.
static uint64_t bits_of(Bytes truths)
{
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)truths);
#else
    uint64_t halves[2], top_bits = 0x8080808080808080, gather = 0x0002040810204081;
    memcpy(halves, &truths, sizeof halves);
    return (halves[0] & top_bits) * gather >> 56 |
           (halves[1] & top_bits) * gather >> 56 << CHAR_BIT;
#endif
}

// Bit N is is_name_byte(block[N]).
static uint64_t name_byte_mask(const char *block)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof(Bytes)) {
        Bytes bytes;
        memcpy(&bytes, block + i, sizeof bytes);
        Bytes letter = (bytes | 0x20) - 'a', digit = bytes - '0';
        mask |= bits_of((Bytes)((letter < 26) | (digit < 10) | (bytes == '_') | (bytes >= 0x80)))
                << i;
    }
    return mask;
}

WordIndex index_words(Arena *arena, WordIndexer *indexer, const char *text, size_t length)
{
    uint32_t count = 0;
    size_t start = 0;
    uint64_t is_in_word = 0;
    for (size_t at = 0; at <= length; at += BLOCK_BYTES) {
        uint64_t mask = name_byte_mask(text + at);
        mask &= length - at < BLOCK_BYTES ? (UINT64_C(1) << (length - at)) - 1 : UINT64_MAX;
        uint64_t before = mask << 1 | is_in_word, starts = mask & ~before;
        for (uint64_t ends = before & ~mask; ends; ends &= ends - 1) {
            if (!is_in_word) {
                start = at + (size_t)__builtin_ctzll(starts);
                starts &= starts - 1;
            }
            is_in_word = 0;
            uint16_t hash = hash_of(text + start, at + (size_t)__builtin_ctzll(ends) - start);
            indexer->hashes[count] = hash;
            count += add_hash(&indexer->seen, hash);
            if (start && begins_literal(text[start - 1])) {
                indexer->hashes[count] = hash ^ 1;
                count += add_hash(&indexer->seen, hash ^ 1);
            }
        }
        start = starts ? at + (size_t)__builtin_ctzll(starts) : start;
        is_in_word = mask >> (BLOCK_BYTES - 1);
    }
    for (uint32_t i = 0; i < count; i++)
        indexer->seen.bits[indexer->hashes[i] / 64] = 0;
    return (WordIndex){arena_copy(arena, indexer->hashes, count * sizeof(uint16_t)), count};
}

WordIndexer *word_indexer_create(Arena *arena)
{
    WordIndexer *indexer = arena_buffer(arena, sizeof *indexer);
    indexer->seen = (WordSet){0};
    return indexer;
}

bool may_hold_word(WordIndex index, const WordSet *set)
{
    for (uint32_t i = 0; i < index.count; i++)
        if (set->bits[index.hashes[i] / 64] >> index.hashes[i] % 64 & 1)
            return true;
    return false;
}
