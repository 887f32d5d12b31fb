// The JSON records inside archives.
#include "archive/listing.h"
#include "base/json.h"

const Error *record_parse(Arena *arena, Source bytes, json_t **value)
{
    char *text;
    json_error_t problem;
    TRY(source_load_text(arena, bytes, ARCHIVE_MAX_RECORD_BYTES, &text));
    *value = json_parse(arena, text, 0, &problem);
    return *value ? NULL : error_new(arena, ERROR_DAMAGED, "is not JSON: %s", problem.text);
}
