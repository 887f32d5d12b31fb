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

// The hashes of its files are four fifths of a record, and are not used.
static const char *without_hashes(Arena *arena, const char *text)
{
    static const char key[] = "\"paths_data\": {";
    const char *start = strstr(text, key), *object = start ? start + strlen(key) - 1 : NULL;
    const char *end = object ? end_of_object(object) : NULL;
    if (!end)
        return text;
    Text rest = {.arena = arena};
    text_add_bytes(&rest, text, (size_t)(object - text));
    text_add(&rest, "0%s", end);
    return rest.chars;
}

// Most of the rest is the list of files, of which few are wanted. The parser gets the wanted ones,
// and everything from the first item on that is not a plain string before a comma.
static const char *without_unwanted_files(Arena *arena, const char *text,
                                          bool (*wanted)(const char *path))
{
    static const char key[] = "\"files\": [";
    const char *at = strstr(text, key);
    if (!at)
        return text;
    Text kept = {.arena = arena};
    at += strlen(key);
    text_add_bytes(&kept, text, (size_t)(at - text));
    while (*(at += strspn(at, " \t\r\n")) == '"') {
        size_t length = strcspn(at + 1, "\"\\"), item_length = length + strlen("\"\",");
        if (!str_starts(at + 1 + length, "\","))
            break;
        if (wanted(str_slice(arena, at + 1, length)))
            text_add_bytes(&kept, at, item_length);
        at += item_length;
    }
    text_add(&kept, "%s", at);
    return kept.chars;
}

const Error *conda_record_read(Arena *arena, const char *text, bool (*wanted)(const char *path),
                               Package *package, Strings *files)
{
    SCRATCH(scratch, arena);
    json_error_t problem;
    // Parsing whole records took a third of the time for an environment.
    const char *shortened = without_unwanted_files(scratch, without_hashes(scratch, text), wanted);
    json_t *record = json_parse(scratch, shortened, 0, NULL);
    record = record ? record : json_parse(scratch, text, 0, &problem); // for the fault's own line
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
