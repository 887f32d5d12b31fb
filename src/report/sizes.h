// Sizes for people.
#pragma once

#include <stdint.h>

#include "base/text.h"

// "1.5 MiB"
const char *size_text(Arena *arena, uint64_t bytes);
