// The JSON records inside archives.
#pragma once

#include <jansson.h>

#include "io/source.h"

// The value lives as long as the arena.
const Error *record_parse(Arena *arena, Source bytes, json_t **value);
