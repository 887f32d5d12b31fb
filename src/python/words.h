// An index of the words in a body's text, so that a search need not outline every function.
// A match only says that the body is worth a look: comments and equal hashes match too.
#pragma once

#include "model/outline.h"

enum { WORD_PADDING = 64 };

typedef struct {
    uint64_t bits[(UINT16_MAX + 1) / 64];
} WordSet;

// Room to work in, for one thread.
typedef struct {
    WordSet seen;
    uint16_t hashes[UINT16_MAX + 2];
} WordIndexer;

// `word` is one name, with no dots. After LITERAL_MARK it matches only at the start of a string
// or after a slash.
void word_set_add(Arena *scratch, WordSet *set, const char *word);
WordIndexer *word_indexer_create(Arena *arena);
// WORD_PADDING bytes after the text must be readable.
WordIndex index_words(Arena *arena, WordIndexer *indexer, const char *text, size_t length);
bool may_hold_word(WordIndex index, const WordSet *set);
