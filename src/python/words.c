#include "python/words.h"

#include <limits.h>

enum { BLOCK_BYTES = 64 };

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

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

// The top bit of each byte that is at least `low` and at most `high`. No byte has its own set.
static uint64_t bytes_within(uint64_t bytes, unsigned low, unsigned high)
{
    return (bytes + EACH_BYTE(0x80 - low)) & ~(bytes + EACH_BYTE(0x7F - high));
}

// Bit N is is_name_byte(block[N]). Testing byte by byte takes four times as long.
static uint64_t name_byte_mask(const char *block)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < BLOCK_BYTES; i += sizeof mask) {
        uint64_t bytes;
        memcpy(&bytes, block + i, sizeof bytes);
        uint64_t ascii = bytes & EACH_BYTE(0x7F);
        uint64_t tops = bytes | bytes_within(ascii | EACH_BYTE(0x20), 'a', 'z') |
                        bytes_within(ascii, '0', '9') | bytes_within(ascii, '_', '_');
        mask |= ((tops & EACH_BYTE(0x80)) * 0x0002040810204081 >> 56) << i;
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
