// Sizes for people.
#pragma once

#include <stdint.h>

#include "base/text.h"

// "1.5 MiB"
const char *size_text(Arena *arena, uint64_t bytes);

// In a table of sizes, unless a name is longer.
enum { TARGET_COLUMN_WIDTH = 13 };
