#include <errno.h>
#include <stdio.h>

#include "base/json.h"

typedef struct {
    const char *rest;
    size_t values; // or more, since the marks within strings count too
    bool is_out_of_memory;
} Feed;

static void release(void *value)
{
    json_decref(value);
}

// Jansson reports most failed allocations as bad syntax, and for some it drops a character of a
// string and goes on. So errno is looked at after each string, before a number can clear it.
static size_t feed_text(void *buffer, size_t room, void *context)
{
    Feed *feed = context;
    feed->is_out_of_memory |= errno == ENOMEM;
    char *start = buffer, *end = start;
    while (end < start + room && *feed->rest && (end == start || end[-1] != '"')) {
        char c = *end++ = *feed->rest++;
        feed->values += c == ',' || c == '[' || c == '{';
    }
    bool must_stop = feed->is_out_of_memory || feed->values > JSON_MAX_VALUES;
    return must_stop ? (size_t)-1 : (size_t)(end - start);
}

json_t *json_parse(Arena *arena, const char *text, size_t flags, json_error_t *fault)
{
    Feed feed = {text};
    json_t *value = json_load_callback(feed_text, &feed, flags, fault);
    feed.is_out_of_memory |= errno == ENOMEM;
    arena_defer(arena, release, value);
    if (feed.is_out_of_memory)
        arena_out_of_memory(arena);
    if (!value && fault && feed.values > JSON_MAX_VALUES)
        snprintf(fault->text, sizeof fault->text, "more than %d values", JSON_MAX_VALUES);
    return value;
}

Strings json_texts_at(Arena *arena, const json_t *object, const char *key)
{
    Strings texts = {0};
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_is_string(json_array_get(list, i)))
            PUSH(arena, &texts, json_string_value(json_array_get(list, i)));
    return texts;
}
