#pragma once

#include <jansson.h>

#include "base/arena.h"

// The value lasts as long as the arena. NULL if the text is not JSON; `fault` may be NULL.
json_t *json_parse(Arena *arena, const char *text, size_t flags, json_error_t *fault);
