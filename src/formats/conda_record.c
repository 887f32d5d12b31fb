#include "formats/conda_record.h"

#include "base/json_parse.h"

static Strings strings_of(Arena *arena, const json_t *list, bool (*wanted)(const char *))
{
    Strings strings = {0};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *string = json_string_value(json_array_get(list, i));
        if (string && (!wanted || wanted(string)))
            PUSH(arena, &strings, str_copy(arena, string));
    }
    return strings;
}

const Error *conda_record_read(Arena *arena, const char *text, bool (*wanted)(const char *path),
                               Package *package, Strings *files)
{
    SCRATCH(scratch, arena);
    json_error_t problem;
    json_t *record = json_parse(scratch, text, 0, &problem);
    if (!record)
        return error_new(arena, ERROR_DAMAGED, "is not JSON: %s, in line %d", problem.text,
                         problem.line);
    package->name = str_copy(arena, json_string_value(json_object_get(record, "name")));
    package->version = str_copy(arena, json_string_value(json_object_get(record, "version")));
    package->requirements = strings_of(arena, json_object_get(record, "depends"), NULL);
    *files = strings_of(arena, json_object_get(record, "files"), wanted);
    return package->name ? NULL : error_new(arena, ERROR_DAMAGED, "names no package");
}
