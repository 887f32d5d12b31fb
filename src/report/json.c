#include "report/json.h"

enum { SCHEMA = 1 };

static void release(void *value)
{
    json_decref(value);
}

Json json_document(Arena *arena)
{
    Json root = {arena, json_object()};
    arena_defer(arena, release, root.value);
    put_number(root, "schema", SCHEMA);
    return root;
}

// jansson takes the value even when it fails, and fails on a NULL value or parent.
static Json put(Json parent, const char *key, json_t *value)
{
    if ((key ? json_object_set_new(parent.value, key, value)
             : json_array_append_new(parent.value, value)) != 0)
        arena_out_of_memory(parent.arena);
    return (Json){parent.arena, value};
}

Json put_object(Json parent, const char *key)
{
    return put(parent, key, json_object());
}

Json put_list(Json parent, const char *key)
{
    return put(parent, key, json_array());
}

void put_string(Json parent, const char *key, const char *string)
{
    put(parent, key, string ? json_string_nocheck(str_utf8(parent.arena, string)) : json_null());
}

void put_strings(Json parent, const char *key, const Strings *strings)
{
    Json list = put_list(parent, key);
    EACH (string, strings)
        put_string(list, NULL, *string);
}

void put_version(Json parent, const char *key, Version version)
{
    put_string(parent, key, version_text(parent.arena, version));
}

void put_number(Json parent, const char *key, uint64_t number)
{
    put(parent, key, json_integer((json_int_t)MIN(number, INT64_MAX)));
}

void put_optional_number(Json parent, const char *key, bool is_known, uint64_t number)
{
    if (is_known)
        put_number(parent, key, number);
    else
        put_string(parent, key, NULL);
}

void put_bool(Json parent, const char *key, bool value)
{
    put(parent, key, json_boolean(value));
}
