// One file of conda-meta.
#include <string.h>

#include "base/json.h"
#include "formats/formats.h"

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

static bool has_odd_quotes(const char *text, size_t length)
{
    unsigned char quotes = 0; // a byte, so that the loop is vectorised well
    for (size_t i = 0; i < length; i++)
        quotes = (unsigned char)(quotes + (text[i] == '"'));
    return quotes % 2;
}

// Just past the object that opens at `at`, or NULL if it does not close.
static const char *end_of_object(const char *at)
{
    bool in_string = false;
    for (size_t depth = 0, plain; at[plain = strcspn(at, "\\{}")]; at++) {
        in_string ^= has_odd_quotes(at, plain);
        at += plain;
        if (in_string && *at == '\\' && at[1])
            at++;
        else if (!in_string && *at == '{')
            depth++;
        else if (!in_string && *at == '}' && --depth == 0)
            return at + 1;
    }
    return NULL;
}

// The hashes of its files are four fifths of a record, and are not used. Parsing them took a third
// of the time for a whole environment. NULL if they are not there, or anything is amiss.
static json_t *parse_without_hashes(Arena *arena, const char *text)
{
    static const char key[] = "\"paths_data\": {";
    const char *start = strstr(text, key), *object = start ? start + strlen(key) - 1 : NULL;
    const char *end = object ? end_of_object(object) : NULL;
    if (!end)
        return NULL;
    Text rest = {.arena = arena};
    text_add_bytes(&rest, text, (size_t)(object - text));
    text_add(&rest, "0%s", end);
    return json_parse(arena, rest.chars, 0, NULL);
}

const Error *conda_record_read(Arena *arena, const char *text, bool (*wanted)(const char *path),
                               Package *package, Strings *files)
{
    SCRATCH(scratch, arena);
    json_error_t problem;
    json_t *record = parse_without_hashes(scratch, text);
    record = record ? record : json_parse(scratch, text, 0, &problem);
    if (!record)
        return error_new(arena, ERROR_DAMAGED, "is not JSON: %s, in line %d", problem.text,
                         problem.line);
    package->name = str_copy(arena, json_text_at(record, "name"));
    package->version = str_copy(arena, json_text_at(record, "version"));
    const char *build = json_text_at(record, "build");
    package->is_cpu_variant = build && str_starts(build, "cpu");
    package->requirements = strings_of(arena, json_object_get(record, "depends"), NULL);
    *files = strings_of(arena, json_object_get(record, "files"), wanted);
    return package->name ? NULL : error_new(arena, ERROR_DAMAGED, "names no package");
}
