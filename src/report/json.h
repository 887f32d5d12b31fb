// Builds a JSON document. Each value joins its parent at once, so the root owns all of them even
// if memory runs out half way.
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "base/version.h"

typedef struct {
    Arena *arena;
    json_t *value;
} Json;

// An object with "schema": 1, which lives as long as the arena.
Json json_document(Arena *arena);

// `key` is NULL when the parent is a list.
Json put_object(Json parent, const char *key);
Json put_list(Json parent, const char *key);
// NULL becomes null.
void put_string(Json parent, const char *key, const char *string);
void put_strings(Json parent, const char *key, const Strings *strings);
void put_version(Json parent, const char *key, Version version);
void put_number(Json parent, const char *key, uint64_t number);
// The number, or null unless `is_known`.
void put_optional_number(Json parent, const char *key, bool is_known, uint64_t number);
void put_bool(Json parent, const char *key, bool value);
