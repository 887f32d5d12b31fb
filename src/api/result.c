#include <string.h>

#include "api/call.h"
#include "base/json.h"

typedef struct {
    Page page;
    const gpuvet_result *result;
    Writer *write; // NULL for JSON
    const char *const *command;
    const char *text;
} Rendering;

static const char *origin_text(Arena *arena, time_t made)
{
    char date[64];
    strftime(date, sizeof date, "%F %R UTC", gmtime_r(&made, &(struct tm){0}));
    return str_format(arena, "Made on %s by gpuvet %s", date, gpuvet_version());
}

static void write_page(void *context)
{
    Rendering *rendering = context;
    Arena *arena = rendering->page.arena;
    const gpuvet_result *result = rendering->result;
    if (rendering->write) {
        rendering->page.origin = origin_text(arena, result->time);
        rendering->page.command = take_list(arena, rendering->command);
        rendering->write(&rendering->page, result->answer);
        rendering->text = text_string(&rendering->page.text);
        return;
    }
    Text json = json_write(arena, result->document.value,
                           result->is_one_line ? JSON_COMPACT : JSON_INDENT(2));
    text_add(&json, "\n");
    rendering->text = str_printable_json(arena, json.chars);
}

static Writer *writer_of(const gpuvet_result *result, gpuvet_format format)
{
    if ((unsigned)format <= GPUVET_FORMAT_JSON)
        return result->write_text;
    return (unsigned)format <= LAST_FORMAT ? result->writers[format] : NULL;
}

// In an arena of its own, since other threads may be reading the same result.
gpuvet_error *gpuvet_result_render_command(const gpuvet_result *result, gpuvet_format format,
                                           const char *const *command, char **text)
{
    if (text)
        *text = NULL;
    if (!result || !text || !writer_of(result, format))
        return public_error(
            GPUVET_ERROR_USAGE,
            "rendering takes a result, a format that it has and a place for the text");
    Arena *arena = arena_create();
    Rendering rendering = {
        {.arena = arena, .text.arena = arena, .colour = format == GPUVET_FORMAT_COLOR_TEXT},
        result,
        format == GPUVET_FORMAT_JSON ? NULL : writer_of(result, format),
        command};
    *text = arena && arena_run(arena, write_page, &rendering) ? strdup(rendering.text) : NULL;
    gpuvet_error *error = *text ? NULL : memory_error(arena);
    arena_destroy(arena);
    return error;
}

gpuvet_error *gpuvet_result_render(const gpuvet_result *result, gpuvet_format format, char **text)
{
    return gpuvet_result_render_command(result, format, NULL, text);
}

void gpuvet_result_free(gpuvet_result *result)
{
    if (result && atomic_fetch_sub(&result->borrowers, 1) == 0)
        arena_destroy(result->arena);
}

static void give_back(void *result)
{
    gpuvet_result_free(result);
}

void borrow_result(Arena *arena, const gpuvet_result *given)
{
    gpuvet_result *result = (gpuvet_result *)given; // only its count changes
    atomic_fetch_add(&result->borrowers, 1);
    arena_defer(arena, give_back, result);
}

// A gpuvet_value is a jansson value under another name.

static const gpuvet_value *wrap(const json_t *json)
{
    return json_is_null(json) ? NULL : (const gpuvet_value *)json;
}

static json_t *unwrap(const gpuvet_value *value)
{
    return (json_t *)value;
}

const gpuvet_value *gpuvet_result_root(const gpuvet_result *result)
{
    return result ? wrap(result->document.value) : NULL;
}

gpuvet_type gpuvet_value_type(const gpuvet_value *value)
{
    static const gpuvet_type types[] = {
        [JSON_OBJECT] = GPUVET_TYPE_OBJECT, [JSON_ARRAY] = GPUVET_TYPE_LIST,
        [JSON_STRING] = GPUVET_TYPE_STRING, [JSON_INTEGER] = GPUVET_TYPE_INTEGER,
        [JSON_REAL] = GPUVET_TYPE_REAL,     [JSON_TRUE] = GPUVET_TYPE_BOOLEAN,
        [JSON_FALSE] = GPUVET_TYPE_BOOLEAN, [JSON_NULL] = GPUVET_TYPE_NULL};
    return value ? types[json_typeof(unwrap(value))] : GPUVET_TYPE_NULL;
}

const gpuvet_value *gpuvet_value_member(const gpuvet_value *object, const char *key)
{
    return wrap(json_object_get(unwrap(object), key));
}

size_t gpuvet_value_count(const gpuvet_value *value)
{
    return json_array_size(unwrap(value)) + json_object_size(unwrap(value));
}

const gpuvet_value *gpuvet_value_item(const gpuvet_value *list, size_t index)
{
    return wrap(json_array_get(unwrap(list), index));
}

const char *gpuvet_value_key(const gpuvet_value *object, size_t index)
{
    void *member = json_object_iter(unwrap(object));
    for (; member && index; index--)
        member = json_object_iter_next(unwrap(object), member);
    return json_object_iter_key(member);
}

const char *gpuvet_value_string(const gpuvet_value *value)
{
    return json_string_value(unwrap(value));
}

int64_t gpuvet_value_integer(const gpuvet_value *value)
{
    return json_is_true(unwrap(value)) ? 1 : json_integer_value(unwrap(value));
}
