#pragma once

#include <jansson.h>

#include "base/text.h"

// As json_dumps(), but in an arena.
Text json_write(Arena *arena, const json_t *value, size_t flags);
