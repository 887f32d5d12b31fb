// Lists what a file spells, for the modules whose names no statement shows.
#pragma once

#include "model/outline.h"
#include "python/tokens.h"

// Whether the module computes names or defines an import hook.
bool needs_spellings(const Outline *outline);
// Fills in the outline's `spelled` and `finder_strings`, from the tokens of each line.
void list_spellings(Arena *arena, Outline *outline, const Tokens *lines, size_t count);
