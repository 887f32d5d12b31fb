// An index of the words in a function's text, so that a search need not outline every function.
// A match only says that the function is worth outlining: comments and equal hashes match too.
#pragma once

#include "model/outline.h"

typedef struct {
    uint64_t bits[(UINT16_MAX + 1) / 64];
} WordSet;

// `word` is one name, with no dots.
void word_set_add(WordSet *set, const char *word);
// `source` is the function's whole file.
void index_words(Arena *arena, Arena *scratch, FunctionText *text, const char *source);
bool may_hold_word(const FunctionText *text, const WordSet *set);
