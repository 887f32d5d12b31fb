#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "api/call.h"
#include "base/json.h"
#include "base/path.h"
#include "formats/formats.h"
#include "io/source.h"

#define PROJECT_FILE "pyproject.toml"

enum { MAX_CONFIG_BYTES = 16 << 20 };

static const Error *read_toml(Arena *arena, const char *path, bool is_named, json_t **top)
{
    SCRATCH(scratch, arena);
    Source file;
    char *text;
    TRY(source_open(arena, scratch, path, &file));
    TRY(source_load_text(arena, file, MAX_CONFIG_BYTES, &text));
    const Error *error = toml_parse(arena, text, file.size, top);
    // A syntax error in a pyproject.toml that does not mention gpuvet is no reason to refuse a
    // check.
    bool may_have_policy = is_named || strlen(text) < file.size || strstr(text, "gpuvet");
    return may_have_policy ? error : NULL;
}

static bool has_nul(const json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (has_nul(json_array_get(value, i)))
            return true;
    return json_is_string(value) && strlen(json_string_value(value)) < json_string_length(value);
}

// A NUL would silently cut a C string short.
static const Error *refuse_nul(Arena *arena, json_t *table)
{
    const char *key;
    size_t length;
    json_t *value;
    json_object_keylen_foreach(table, key, length, value)
    {
        if (strlen(key) < length || has_nul(value))
            return error_new(arena, ERROR_USAGE, "%s holds a NUL character", key);
    }
    return NULL;
}

// `table` stays NULL if the current folder has no policy.
static const Error *read_table(Arena *arena, const char *path, bool is_named, json_t **table)
{
    struct stat status;
    if (!is_named && lstat(path, &status) != 0 && errno == ENOENT)
        return NULL;
    json_t *top = NULL;
    TRY(read_toml(arena, path, is_named, &top));
    *table = json_object_get(json_object_get(top, "tool"), "gpuvet");
    if (!*table && !json_object_get(top, "tool") && !str_equal(path_name(path), PROJECT_FILE))
        *table = top;
    if (*table ? !json_is_object(*table) : is_named)
        return error_new(arena, ERROR_USAGE, "has no [tool.gpuvet] table");
    return refuse_nul(arena, *table);
}

static void write_text(Page *page, const void *table)
{
    page_line(page, "%s", table ? json_write(page->arena, table, 0).chars : "no policy");
}

static const Error *read_config(const void *named, gpuvet_result *result)
{
    Arena *arena = result->arena;
    const char *path = named ? named : PROJECT_FILE;
    json_t *table = NULL;
    TRY(error_about(arena, path, read_table(arena, path, named != NULL, &table)));
    put_string(result->document, "file", table ? path : NULL);
    Json options = put_object(result->document, "options");
    if (table && json_object_update(options.value, table) != 0)
        arena_out_of_memory(arena);
    result->answer = table;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_read_config(const char *path, gpuvet_result **result)
{
    return ask(read_config, path, result);
}
