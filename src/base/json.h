// Reads and writes JSON with Jansson, in an arena.
#pragma once

#include <jansson.h>

#include "base/text.h"
#include "base/vec.h"

// json_parse.c

// The limit for one document. A few bytes of text can cost hundreds in Jansson, which no arena
// counts.
enum { JSON_MAX_VALUES = 8 << 20 };

// The value lasts as long as the arena. NULL if the text is not JSON, or is past the limit; `fault`
// may be NULL. With JSON_DISABLE_EOF_CHECK, its position is how much of the text was read.
json_t *json_parse(Arena *arena, const char *text, size_t flags, json_error_t *fault);

// NULL unless the member is there and is a string.
static inline const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

// The strings in a member that is a list. Anything else is passed over.
Strings json_texts_at(Arena *arena, const json_t *object, const char *key);

// json_write.c

// As json_dumps(), but in an arena.
Text json_write(Arena *arena, const json_t *value, size_t flags);
