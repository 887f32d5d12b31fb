// One YAML document, read into the values that JSON has.
#pragma once

#include <jansson.h>

#include "base/error.h"

enum { YAML_MAX_DEPTH = 32, YAML_MAX_VALUES = 1 << 20 };

// `value` lasts as long as the arena. Every scalar becomes a string, so 3.10 stays "3.10". Aliases
// are refused. An error gives the line and the cause.
const Error *yaml_parse(Arena *arena, const char *text, json_t **value);
