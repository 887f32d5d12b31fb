// TOML 1.1, read into the values that JSON has.
#pragma once

#include <jansson.h>

#include "base/error.h"

enum { TOML_MAX_BYTES = 64 << 20 };

// `table` lasts as long as the arena. A date or time becomes a string, as do inf and nan. The keys
// of each table are in the order of their bytes. An error gives the line and the cause.
const Error *toml_parse(Arena *arena, const char *text, size_t length, json_t **table);
