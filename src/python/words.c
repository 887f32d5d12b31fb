#include "python/words.h"

#include "python/tokens.h"

static uint32_t next_hash(uint32_t hash, char c)
{
    return hash * 33 + (unsigned char)c;
}

void word_set_add(WordSet *set, const char *word)
{
    uint32_t hash = 0;
    for (; *word; word++)
        hash = next_hash(hash, *word);
    set->bits[(uint16_t)hash / 64] |= UINT64_C(1) << hash % 64;
}

// The loop has no branch, as one at the end of each word would mostly be mispredicted.
void index_words(Arena *arena, Arena *scratch, FunctionText *text, const char *source)
{
    uint16_t *hashes = arena_buffer(scratch, (text->length / 2 + 2) * sizeof *hashes);
    uint32_t hash = 0, count = 0, was_in_word = 0;
    for (const char *at = source + text->offset, *end = at + text->length; at < end; at++) {
        uint32_t is_in_word = is_name_byte(*at);
        hashes[count] = (uint16_t)hash;
        count += was_in_word & ~is_in_word;
        hash = next_hash(hash, *at) & -is_in_word;
        was_in_word = is_in_word;
    }
    hashes[count] = (uint16_t)hash;
    text->word_count = count + was_in_word;
    text->word_hashes = arena_copy(arena, hashes, text->word_count * sizeof *hashes);
}

bool may_hold_word(const FunctionText *text, const WordSet *set)
{
    for (uint32_t i = 0; i < text->word_count; i++)
        if (set->bits[text->word_hashes[i] / 64] >> text->word_hashes[i] % 64 & 1)
            return true;
    return false;
}
