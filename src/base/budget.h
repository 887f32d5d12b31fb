// Keeps the cost of a question in proportion to the size of its input.
//
// Each file that is opened on disk adds to one budget, which an arena shares with all its children.
// Whatever makes much out of little pays from it: a decompressor for the bytes that it gives, and a
// reader for each member or entry that it lists. Any thread may call these.
#pragma once

#include <stdint.h>

#include "base/error.h"

// Costs are in decompressed bytes. Listing one member or entry takes about as long as this many.
enum { BUDGET_ITEM = 2048 };

void budget_add_file(Arena *arena, uint64_t size);
// The same, unless that file was the last to be added: several readers open one input.
void budget_add_inode(Arena *arena, uint64_t inode, uint64_t size);
// Call it before the work, or after each small part. Once it is false it stays so, and the whole
// question ends with budget_error(), so the caller need only stop.
bool budget_spend(Arena *arena, uint64_t cost);
// NULL until budget_spend() has been false.
const Error *budget_error(Arena *arena);
