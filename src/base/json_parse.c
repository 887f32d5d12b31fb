#include "base/json_parse.h"

#include <errno.h>

static void release(void *value)
{
    json_decref(value);
}

json_t *json_parse(Arena *arena, const char *text, size_t flags, json_error_t *fault)
{
    errno = 0;
    json_t *value = json_loads(text, flags, fault);
    if (!value && errno == ENOMEM) // Jansson reports most failed allocations as bad syntax
        arena_out_of_memory(arena);
    arena_defer(arena, release, value);
    return value;
}
