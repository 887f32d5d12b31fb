#include "base/json_parse.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *rest;
    size_t values; // or more, since the marks within strings count too
    bool is_out_of_memory;
} Feed;

static void release(void *value)
{
    json_decref(value);
}

// Jansson reports most failed allocations as bad syntax, and for some it drops a character and goes
// on. So errno is watched instead.
static size_t feed_text(void *buffer, size_t room, void *context)
{
    Feed *feed = context;
    feed->is_out_of_memory |= errno == ENOMEM;
    size_t size = strnlen(feed->rest, room);
    for (const char *at = feed->rest; at < feed->rest + size; at++)
        feed->values += *at == ',' || *at == '[' || *at == '{';
    if (feed->is_out_of_memory || feed->values > JSON_MAX_VALUES)
        return (size_t)-1;
    memcpy(buffer, feed->rest, size);
    feed->rest += size;
    return size;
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
