// The JSON records inside archives.
#pragma once

#include <jansson.h>

#include "io/source.h"

// The value lives as long as the arena.
const Error *record_parse(Arena *arena, Source bytes, json_t **value);
// NULL unless the object has a string there.
const char *record_string(const json_t *object, const char *key);
