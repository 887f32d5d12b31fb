#include "formats/stamp.h"

#include <string.h>

#include "base/json.h"
#include "formats/elf.h"
#include "formats/formats.h"
#include "formats/pe.h"
#include "tables/components.h"

enum { MAX_LIST_ITEMS = 4096 };

typedef struct {
    Arena *arena;
    const char *bad_key; // of a value of the wrong type
} Reader;

// NULL for a member that is absent or null, and for one of the wrong type, which is noted.
static json_t *member(Reader *reader, const json_t *object, const char *key, json_type type)
{
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    if ((json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value))) &&
        json_array_size(value) + json_object_size(value) <= MAX_LIST_ITEMS)
        return value;
    reader->bad_key = key;
    return NULL;
}

static const char *string_at(Reader *reader, const json_t *object, const char *key)
{
    return str_copy(reader->arena, json_string_value(member(reader, object, key, JSON_STRING)));
}

static Truth truth_at(Reader *reader, const json_t *object, const char *key)
{
    const json_t *value = member(reader, object, key, JSON_TRUE);
    return value ? truth_of(json_is_true(value)) : TRUTH_UNKNOWN;
}

static Version version_at(Reader *reader, const json_t *object, const char *key)
{
    const char *text = string_at(reader, object, key);
    Version version = version_parse(text ? text : "");
    if (text && !version.count)
        reader->bad_key = key;
    return version;
}

static void read_lists(Reader *reader, const json_t *object, Build *build)
{
    const json_t *targets = member(reader, object, "targets", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const char *name = json_string_value(json_array_get(targets, i));
        Target target;
        if (name && target_parse(name, &target))
            targets_add(reader->arena, &build->targets, target);
        else
            reader->bad_key = "targets";
    }
    json_t *extra = member(reader, object, "extra", JSON_OBJECT);
    for (void *at = json_object_iter(extra); at; at = json_object_iter_next(extra, at)) {
        const char *key = str_copy(reader->arena, json_object_iter_key(at));
        const char *value = string_at(reader, extra, key);
        if (value)
            build_set_extra(reader->arena, build, key, value);
    }
}

static void read_build(Reader *reader, const json_t *object, Build *build)
{
    *build = (Build){.name = string_at(reader, object, "name"),
                     .version = string_at(reader, object, "version"),
                     .commit = string_at(reader, object, "commit"),
                     .is_tagged = truth_at(reader, object, "is_tagged"),
                     .dirty = truth_at(reader, object, "dirty"),
                     .min_driver = version_at(reader, object, "min_driver")};
    const json_t *others = member(reader, object, "components", JSON_OBJECT);
    EACH_COMPONENT (component)
        build->components[component] =
            version_at(reader, is_main_component(component) ? object : others,
                       component_info(component)->name);
    read_lists(reader, object, build);
}

const Error *stamp_parse(Arena *arena, const char *json, Build *build)
{
    SCRATCH(scratch, arena);
    json_error_t fault;
    json_t *root = json_parse(scratch, json, JSON_REJECT_DUPLICATES, &fault);
    if (!root)
        return error_new(arena, ERROR_DAMAGED, "has a damaged stamp: %s", fault.text);
    json_int_t schema = json_integer_value(json_object_get(root, "schema"));
    if (schema > STAMP_SCHEMA)
        return error_new(
            arena, ERROR_UNSUPPORTED,
            "has a stamp of schema %lld, and this gpuvet reads up to %d; upgrade gpuvet",
            (long long)schema, STAMP_SCHEMA);
    const json_t *object = json_object_get(root, "build");
    if (schema < 1 || !json_is_object(object))
        return error_new(arena, ERROR_UNSUPPORTED, "is JSON, but not a stamp");
    Reader reader = {.arena = arena};
    read_build(&reader, object, build);
    return reader.bad_key ? error_new(arena, ERROR_DAMAGED,
                                      "has a damaged stamp: \"%s\" is malformed", reader.bad_key)
                          : NULL;
}

const char *stamp_in_code(Arena *arena, const char *text)
{
    static const char *const openings[] = {"\n# " STAMP_LABEL, "\n// " STAMP_LABEL};
    EACH_ROW (opening, openings) {
        const char *found = strstr(text, *opening), *json = found ? strchr(found, ':') + 1 : NULL;
        if (json)
            return str_slice(arena, json, strcspn(json, "\n"));
    }
    return NULL;
}

static const Error *load_note(Arena *arena, Source note, const char **json)
{
    if (note.size > STAMP_MAX_BYTES)
        return error_new(arena, ERROR_LIMIT, "has a stamp of more than 1 MiB");
    *json = note.size ? source_load(arena, note, 0, note.size) : NULL;
    return NULL;
}

static const Error *stamp_in_elf(Arena *arena, Source file, const char **json)
{
    SCRATCH(scratch, arena);
    Elf elf;
    TRY(error_copy(arena, elf_open(scratch, file, &elf)));
    const ElfSection *section = elf_section_named(&elf, STAMP_NOTE_SECTION);
    Source note = section ? elf_note(section->bytes, STAMP_NOTE_TYPE) : (Source){0};
    EACH (segment, &elf.segments)
        if (!note.size && segment->p_type == PT_NOTE)
            note = elf_note(elf_segment_bytes(&elf, segment), STAMP_NOTE_TYPE);
    return load_note(arena, note, json);
}

// The same note, in a section whose name the linker has cut.
static const Error *stamp_in_pe(Arena *arena, Source file, const char **json)
{
    SCRATCH(scratch, arena);
    Pe pe;
    const Error *error = pe_open(scratch, file, &pe);
    if (error)
        return error->code == ERROR_DAMAGED ? error_copy(arena, error) : NULL;
    const PeSection *section = pe_section_named(&pe, str_slice(scratch, STAMP_NOTE_SECTION, 8));
    return section ? load_note(arena, elf_note(section->bytes, STAMP_NOTE_TYPE), json) : NULL;
}

const Error *stamp_in_binary(Arena *arena, Source file, const char **json)
{
    *json = NULL;
    FileType type = file_signature(arena, file, false).type;
    if (type == FILE_PE)
        return stamp_in_pe(arena, file, json);
    if (type != FILE_AR)
        return type == FILE_ELF ? stamp_in_elf(arena, file, json) : NULL;
    ArMembers members = {0};
    TRY(ar_members(arena, file, &members));
    EACH (item, &members)
        if (!*json && file_signature(arena, item->bytes, false).type == FILE_ELF)
            TRY(stamp_in_elf(arena, item->bytes, json));
    return NULL;
}
