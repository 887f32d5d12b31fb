// One YAML document, read into the values that JSON has.
#include <string.h>
#include <yaml.h>

#include "formats/formats.h"

typedef struct {
    Arena *arena;
    yaml_parser_t parser;
    yaml_event_t event; // the latest
    size_t count;
} Reader;

static void release_reader(void *data)
{
    Reader *reader = data;
    yaml_event_delete(&reader->event);
    yaml_parser_delete(&reader->parser);
}

static void release_value(void *value)
{
    json_decref(value);
}

static const Error *fault(const Reader *reader, ErrorCode code, const char *cause)
{
    return error_new(reader->arena, code, "line %zu: %s", reader->event.start_mark.line + 1, cause);
}

static const Error *next_event(Reader *reader)
{
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return NULL;
    if (!reader->parser.problem)
        arena_out_of_memory(reader->arena);
    if (reader->parser.error == YAML_READER_ERROR)
        return error_new(reader->arena, ERROR_DAMAGED, "is not valid YAML, at byte %zu: %s",
                         reader->parser.problem_offset, reader->parser.problem);
    return error_new(reader->arena, ERROR_DAMAGED, "is not valid YAML, at line %zu: %s",
                     reader->parser.problem_mark.line + 1, reader->parser.problem);
}

static const Error *read_value(Reader *reader, json_t *parent, const char *key, int depth);

static const Error *read_items(Reader *reader, json_t *container, int depth)
{
    for (;;) {
        TRY(next_event(reader));
        const yaml_event_t *event = &reader->event;
        if (event->type == YAML_SEQUENCE_END_EVENT || event->type == YAML_MAPPING_END_EVENT)
            return NULL;
        const char *key = NULL;
        if (json_is_object(container)) {
            if (event->type != YAML_SCALAR_EVENT)
                return fault(reader, ERROR_UNSUPPORTED, "has a key that is not plain text");
            key = str_copy(reader->arena, (const char *)event->data.scalar.value);
            if (json_object_get(container, key))
                return fault(reader, ERROR_DAMAGED,
                             str_format(reader->arena, "has %.40s twice", key));
            TRY(next_event(reader));
        }
        TRY(read_value(reader, container, key, depth + 1));
    }
}

// A value joins its parent before it is filled, so that the root owns everything at every moment.
static const Error *read_value(Reader *reader, json_t *parent, const char *key, int depth)
{
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT)
        return fault(reader, ERROR_UNSUPPORTED, "has an alias; write its value in its place");
    if (depth > YAML_MAX_DEPTH)
        return fault(reader, ERROR_LIMIT,
                     str_format(reader->arena, "nests deeper than %d", YAML_MAX_DEPTH));
    if (++reader->count > YAML_MAX_VALUES)
        return fault(reader, ERROR_LIMIT,
                     str_format(reader->arena, "is past %d values", YAML_MAX_VALUES));
    json_t *value = event->type == YAML_SCALAR_EVENT
                        ? json_string_nocheck((const char *)event->data.scalar.value)
                    : event->type == YAML_SEQUENCE_START_EVENT ? json_array()
                                                               : json_object();
    if (key ? json_object_set_new_nocheck(parent, key, value)
            : json_array_append_new(parent, value))
        arena_out_of_memory(reader->arena);
    return json_is_string(value) ? NULL : read_items(reader, value, depth);
}

const Error *yaml_parse(Arena *arena, const char *text, json_t **value)
{
    Reader *reader = NEW(arena, Reader);
    reader->arena = arena;
    SCRATCH(parsing, arena);
    if (!yaml_parser_initialize(&reader->parser))
        arena_out_of_memory(arena);
    arena_defer(parsing, release_reader, reader);
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)text, strlen(text));
    json_t *documents = json_array();
    if (!documents)
        arena_out_of_memory(arena);
    arena_defer(arena, release_value, documents);
    while (reader->event.type != YAML_STREAM_END_EVENT) {
        TRY(next_event(reader));
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (json_array_size(documents))
            return fault(reader, ERROR_UNSUPPORTED, "begins a second document");
        TRY(next_event(reader));
        TRY(read_value(reader, documents, NULL, 0));
    }
    *value = json_array_get(documents, 0);
    return NULL;
}
