#include "archive/record.h"

#include "archive/listing.h"

static void release(void *value)
{
    json_decref(value);
}

const Error *record_parse(Arena *arena, Source bytes, json_t **value)
{
    char *text;
    json_error_t problem;
    TRY(source_load_text(arena, bytes, ARCHIVE_MAX_RECORD_BYTES, &text));
    *value = json_loads(text, 0, &problem);
    arena_defer(arena, release, *value);
    return *value ? NULL : error_new(arena, ERROR_DAMAGED, "is not JSON: %s", problem.text);
}

const char *record_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
