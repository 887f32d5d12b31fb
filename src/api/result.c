#include <string.h>

#include "api/call.h"

typedef struct {
    Page page;
    const gpuvet_result *result;
    Writer *write;
} Rendering;

static void write_page(void *context)
{
    Rendering *rendering = context;
    rendering->write(&rendering->page, rendering->result->answer);
}

// In an arena of its own, since other threads may be reading the same result.
static char *render_text(const gpuvet_result *result, Writer *write, bool colour)
{
    Arena *arena = arena_create();
    Rendering rendering = {{.arena = arena, .text.arena = arena, .colour = colour}, result, write};
    bool written = arena && arena_run(arena, write_page, &rendering);
    char *text = written ? strdup(text_string(&rendering.page.text)) : NULL;
    arena_destroy(arena);
    return text;
}

// Not json_dumps(), whose memory comes from an allocator that the host program may have replaced.
static char *render_json(const gpuvet_result *result)
{
    size_t layout = result->is_one_line ? JSON_COMPACT : JSON_INDENT(2);
    size_t length = json_dumpb(result->document.value, NULL, 0, layout);
    char *text = length ? malloc(length + sizeof "\n") : NULL;
    if (text && json_dumpb(result->document.value, text, length, layout) == length) {
        memcpy(text + length, "\n", sizeof "\n");
        return text;
    }
    free(text);
    return NULL;
}

static Writer *writer_of(const gpuvet_result *result, gpuvet_format format)
{
    if ((unsigned)format <= GPUVET_FORMAT_JSON)
        return result->write_text;
    return result->writer_for ? result->writer_for(result->answer, format) : NULL;
}

gpuvet_error *gpuvet_result_render(const gpuvet_result *result, gpuvet_format format, char **text)
{
    if (text)
        *text = NULL;
    if (!result || !text || !writer_of(result, format))
        return public_error(
            GPUVET_ERROR_USAGE,
            "rendering takes a result, a format that it has and a place for the text");
    *text = format == GPUVET_FORMAT_JSON ? render_json(result)
                                         : render_text(result, writer_of(result, format),
                                                       format == GPUVET_FORMAT_COLOR_TEXT);
    return *text ? NULL : out_of_memory_error();
}

void gpuvet_result_free(gpuvet_result *result)
{
    if (result)
        arena_destroy(result->arena);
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
