#include "facts/read.h"

#include <string.h>

#include "archive/gzip.h"
#include "base/json.h"
#include "base/span.h"
#include "facts/fields.h"

typedef struct {
    Arena *arena;
    const char *packed; // the catalogue's record; NULL for a facts file
    size_t packed_size;
} Reader;

// Puts the place in front of a message, so that places are formatted only after a fault.
static const Error *wrong(const Reader *reader, const char *expected)
{
    return error_new(reader->arena, ERROR_DAMAGED, " must be %s", expected);
}

static const Error *within(const Reader *reader, const char *key, const Error *error)
{
    return error ? error_new(reader->arena, error->code, ".%s%s", key, error->message) : NULL;
}

static bool parse_target(const char *text, Target *target)
{
    static const char *const prefixes[] = {[CODE_CUBIN] = "sm_",
                                           [CODE_PTX] = "compute_",
                                           [CODE_LTO_IR] = "lto_",
                                           [CODE_UNKNOWN] = "unknown_"};
    EACH_ROW (prefix, prefixes) {
        if (!str_starts(text, *prefix))
            continue;
        const char *digits = text + strlen(*prefix), *end = digits + strspn(digits, DIGITS);
        unsigned long arch = strtoul(digits, NULL, 10);
        *target = (Target){(CodeKind)(prefix - prefixes), (Arch)arch, *end};
        return end > digits && arch < ARCH_AMD &&
               (!*end || str_equal(end, "a") || str_equal(end, "f"));
    }
    const char *end = target_scan_gfx(text, target);
    return end && !*end;
}

static const Error *read_number(const Reader *reader, const json_t *value, size_t size, void *place)
{
    json_int_t number = json_integer_value(value);
    if (!json_is_integer(value) || number < 0 || (size < sizeof number && number >> 8 * size))
        return wrong(reader, "a whole number, neither negative nor too large");
    memcpy(place, &number, size);
    return NULL;
}

static const Error *read_choice(const Reader *reader, const char *text, const Field *field,
                                void *place)
{
    const char *const *names = field->detail;
    size_t index = 0;
    while (names[index] && !str_equal(names[index], text))
        index++;
    if (names[index]) {
        memcpy(place, &index, field->size);
        return NULL;
    }
    const char *list = str_join(reader->arena, &(Strings){(const char **)names, index}, ", ");
    return wrong(reader, str_format(reader->arena, "one of %s", list));
}

static const Error *read_field(const Reader *reader, const json_t *value, const Field *field,
                               void *place);

static const Error *read_list(const Reader *reader, const json_t *list, const Field *item,
                              AnyList *items)
{
    if (!json_is_array(list))
        return wrong(reader, "a list");
    size_t count = json_array_size(list);
    *items = (AnyList){arena_array(reader->arena, count, item->size), count, count};
    for (size_t i = 0; i < count; i++) {
        const Error *error =
            read_field(reader, json_array_get(list, i), item, items->items + i * item->size);
        if (error)
            return error_new(reader->arena, error->code, "[%zu]%s", i, error->message);
    }
    return NULL;
}

static const Error *read_words(const Reader *reader, const json_t *value, Words *words)
{
    static const Field word = {NULL, FIELD_TEXT, 0, sizeof(const char *)};
    if (reader->packed && json_is_integer(value))
        return read_number(reader, value, sizeof words->part, &words->part);
    return read_list(reader, value, &word, (AnyList *)&words->items);
}

// Unknown keys come from a later release, and are skipped.
static const Error *read_record(const Reader *reader, const json_t *object, const Field *fields,
                                char *record)
{
    if (!json_is_object(object))
        return wrong(reader, "an object");
    for (const Field *field = fields; field->key; field++) {
        const json_t *value = json_object_get(object, field->key);
        size_t offset = (size_t)json_integer_value(value);
        if (field->detail == outline_fields && offset && offset < reader->packed_size)
            ((SavedFile *)record)->packed_python = reader->packed + offset;
        else if (value && !json_is_null(value))
            TRY(within(reader, field->key,
                       read_field(reader, value, field, record + field->offset)));
        else if (field->is_required)
            return error_new(reader->arena, ERROR_DAMAGED, ".%s is missing", field->key);
    }
    return NULL;
}

static const Error *read_field(const Reader *reader, const json_t *value, const Field *field,
                               void *place)
{
    const char *text = json_string_value(value);
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)place = str_copy(reader->arena, text);
        return text ? NULL : wrong(reader, "a string");
    case FIELD_WORDS:
        return read_words(reader, value, place);
    case FIELD_FLAG:
        *(bool *)place = json_is_true(value);
        return json_is_boolean(value) ? NULL : wrong(reader, "true or false");
    case FIELD_NUMBER:
        return read_number(reader, value, field->size, place);
    case FIELD_CHOICE:
        return read_choice(reader, text, field, place);
    case FIELD_VERSION:
        *(Version *)place = version_parse(text ? text : "");
        return ((Version *)place)->count ? NULL : wrong(reader, "a version, such as \"12.8\"");
    case FIELD_TARGET:
        return text && parse_target(text, place) ? NULL
                                                 : wrong(reader, "a target, such as \"sm_90a\"");
    case FIELD_POINTER:
        *(void **)place = arena_array(reader->arena, 1, field->pointed_size);
        return read_record(reader, value, field->detail, *(void **)place);
    case FIELD_RECORD:
        return read_record(reader, value, field->detail, place);
    default:
        return read_list(reader, value, field->detail, place);
    }
}

static const Error *read_document(const Reader *reader, const char *text, SavedPackage *package)
{
    Arena *arena = reader->arena;
    SCRATCH(scratch, arena);
    json_error_t fault;
    const json_t *root = json_parse(scratch, text, 0, &fault);
    if (!root)
        return error_new(arena, ERROR_DAMAGED, "is not JSON: line %d, column %d: %s", fault.line,
                         fault.column, fault.text);
    json_int_t schema = json_integer_value(json_object_get(root, "schema"));
    if (schema > FACTS_SCHEMA)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "has facts of schema %lld, which needs a later gpuvet", schema);
    if (schema != FACTS_SCHEMA)
        return error_new(arena, ERROR_DAMAGED, "schema must be %d", FACTS_SCHEMA);
    *package = (SavedPackage){0};
    const Error *error = read_record(reader, root, package_fields, (char *)package);
    if (error)
        return error_new(arena, error->code, "%s", error->message + strlen("."));
    return facts_validate(arena, package);
}

static const char *past_byte_order_mark(const char *text)
{
    return str_starts(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

static bool is_gzipped(Source file)
{
    char magic[sizeof GZIP_MAGIC];
    return str_equal(source_peek_text(file, 0, magic, sizeof magic), GZIP_MAGIC);
}

// Stops once it has more than `most` bytes.
static const Error *inflate_text(Arena *arena, Source file, size_t most, Text *text)
{
    char block[1 << 14];
    Gzip *gzip = gzip_begin(text->arena, file);
    for (size_t size = 1; size && text->length <= most;) {
        size = sizeof block;
        const char *damage = gzip_read(gzip, block, &size);
        if (damage)
            return error_new(arena, ERROR_DAMAGED, "%s", damage);
        text_add_bytes(text, block, size);
    }
    return NULL;
}

bool is_facts_file(Arena *arena, Source file)
{
    char head[1024];
    SCRATCH(scratch, arena);
    if (is_gzipped(file)) {
        Text start = {.arena = scratch};
        inflate_text(scratch, file, sizeof head, &start);
        file = source_of_memory(text_string(&start), start.length);
    }
    const char *text = past_byte_order_mark(source_peek_text(file, 0, head, sizeof head));
    return text[strspn(text, BLANKS)] == '{' && strstr(text, "\"" FACTS_MARK "\"");
}

const Error *facts_read(Arena *arena, Source file, SavedPackage *package)
{
    enum { MAX_RATIO = 200 }; // torch's facts shrink to an eighth
    SCRATCH(scratch, arena);
    Text text = {.arena = scratch};
    size_t most = (size_t)MIN(file.size * MAX_RATIO, FACTS_MAX_BYTES);
    TRY(is_gzipped(file)
            ? inflate_text(arena, file, most, &text)
            : error_copy(arena, source_load_text(scratch, file, FACTS_MAX_BYTES, &text.chars)));
    if (text.length > most)
        return error_new(arena, ERROR_LIMIT, "unpacks to more than %zu bytes", most);
    return read_document(&(Reader){arena}, past_byte_order_mark(text_string(&text)), package);
}

const Error *facts_read_packed(Arena *arena, const char *record, size_t size, SavedPackage *package)
{
    return read_document(&(Reader){arena, record, size}, record, package);
}

const Outline *saved_outline(Arena *arena, const SavedFile *file)
{
    static const Outline incomplete = {.is_incomplete = true};
    if (!file->packed_python)
        return file->python ? file->python : &incomplete;
    SCRATCH(scratch, arena);
    Outline *outline = NEW(arena, Outline);
    const json_t *object = json_parse(scratch, file->packed_python, 0, NULL);
    return read_record(&(Reader){arena}, object, outline_fields, (char *)outline) ? &incomplete
                                                                                  : outline;
}
