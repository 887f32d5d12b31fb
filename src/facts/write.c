// Writes a facts file.
#include <string.h>

#include "base/json.h"
#include "facts/fields.h"
#include "facts/saved.h"

static void release(void *value)
{
    json_decref(value);
}

// Each value joins its parent at once, so the root owns them all even if memory runs out.
static json_t *put(Arena *arena, json_t *parent, const char *key, json_t *value)
{
    if ((key ? json_object_set_new(parent, key, value) : json_array_append_new(parent, value)) != 0)
        arena_out_of_memory(arena);
    return value;
}

static void put_text(Arena *arena, json_t *parent, const char *key, const char *text)
{
    put(arena, parent, key, json_string_nocheck(str_utf8(arena, text)));
}

static uint64_t number_at(const void *place, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, place, size);
    return number;
}

static bool is_zero(const Field *field, const char *place)
{
    switch (field->type) {
    case FIELD_WORDS:
    case FIELD_LIST:
        return !((const AnyList *)place)->count;
    case FIELD_VERSION:
        return !((const Version *)place)->count;
    case FIELD_TARGET:
        return false;
    case FIELD_RECORD: // a record is empty if its first field, a required one, is
        return is_zero(field->detail, place);
    default:
        return !number_at(place, field->size);
    }
}

static void put_record(Arena *arena, json_t *object, const Field *fields, const char *record);
static void put_field(Arena *arena, json_t *parent, const Field *field, const char *place);

static void put_items(Arena *arena, json_t *list, const Field *item, const AnyList *items)
{
    for (size_t i = 0; i < items->count; i++)
        put_field(arena, list, item, items->items + i * item->size);
}

static void put_field(Arena *arena, json_t *parent, const Field *field, const char *place)
{
    static const Field word = {NULL, FIELD_TEXT, 0, sizeof(const char *)};
    const char *key = field->key;
    switch (field->type) {
    case FIELD_TEXT:
        put_text(arena, parent, key, is_zero(field, place) ? "" : *(const char *const *)place);
        break;
    case FIELD_FLAG:
        put(arena, parent, key, json_true());
        break;
    case FIELD_NUMBER:
        put(arena, parent, key,
            json_integer((json_int_t)MIN(number_at(place, field->size), INT64_MAX)));
        break;
    case FIELD_CHOICE:
        put_text(arena, parent, key,
                 ((const char *const *)field->detail)[number_at(place, field->size)]);
        break;
    case FIELD_VERSION:
        put_text(arena, parent, key, version_text(arena, *(const Version *)place));
        break;
    case FIELD_TARGET:
        put_text(arena, parent, key, target_name(arena, *(const Target *)place));
        break;
    case FIELD_RECORD:
    case FIELD_POINTER:
        put_record(arena, put(arena, parent, key, json_object()), field->detail,
                   field->type == FIELD_POINTER ? *(const char *const *)place : place);
        break;
    default:
        put_items(arena, put(arena, parent, key, json_array()),
                  field->type == FIELD_WORDS ? &word : field->detail, (const AnyList *)place);
    }
}

static void put_record(Arena *arena, json_t *object, const Field *fields, const char *record)
{
    for (const Field *field = fields; field->key; field++)
        if (field->is_required || field->type == FIELD_CHOICE ||
            !is_zero(field, record + field->offset))
            put_field(arena, object, field, record + field->offset);
}

static void add_record(Text *text, const Field *fields, const void *record)
{
    SCRATCH(scratch, text->arena);
    json_t *object = json_object();
    arena_defer(scratch, release, object);
    if (fields == package_fields)
        put(scratch, object, "schema", json_integer(FACTS_SCHEMA));
    put_record(scratch, object, fields, record);
    Text line = json_write(scratch, object, JSON_COMPACT);
    text_add_bytes(text, line.chars, line.length);
}

const char *facts_text(Arena *arena, const SavedPackage *package)
{
    Text text = {.arena = arena};
    SavedPackage head = *package;
    head.files.count = 0;
    add_record(&text, package_fields, &head);
    text.length -= strlen("]}");
    EACH (file, &package->files) {
        text_add(&text, file == package->files.items ? "\n" : ",\n");
        add_record(&text, file_fields, file);
    }
    text_add(&text, "\n]}\n");
    return text.chars;
}
