#include <string.h>

#include "formats/stamp.h"
#include "stamp/generate.h"
#include "tables/components.h"

typedef struct {
    const char *type, *name, *value;
} Getter;

typedef VEC(Getter) Getters;

#define STRING "const char *"

// A literal in plain ASCII, with "?" escaped so that no trigraph forms. NULL becomes NULL.
static const char *quoted(Arena *arena, const char *string)
{
    if (!string)
        return "NULL";
    Text text = {.arena = arena};
    text_add(&text, "\"");
    for (const unsigned char *at = (const unsigned char *)string; *at; at++)
        if (*at < ' ' || *at > '~')
            text_add(&text, "\\%03o", *at);
        else
            text_add(&text, "%s%c", strchr("\"\\?", *at) ? "\\" : "", *at);
    text_add(&text, "\"");
    return text.chars;
}

static const char *identifier(Arena *arena, const char *stem)
{
    char *name = str_format(arena, "%s%s", strspn(stem, "0123456789") ? "build_" : "", stem);
    for (char *at = strpbrk(name, "-+."); at; at = strpbrk(at, "-+."))
        *at = '_';
    return name;
}

static Getters getters_of(Arena *arena, const Build *build)
{
    Getters getters = {0};
    PUSH(arena, &getters, {STRING, "name", quoted(arena, build->name)});
    PUSH(arena, &getters, {STRING, "version", quoted(arena, build->version)});
    PUSH(arena, &getters, {STRING, "commit", quoted(arena, build->commit)});
    PUSH(arena, &getters, {"int ", "is_tagged", build->is_tagged == TRUTH_YES ? "1" : "0"});
    PUSH(arena, &getters, {"int ", "dirty", build->dirty == TRUTH_YES ? "1" : "0"});
    EACH_ROW (component, main_components)
        PUSH(arena, &getters,
             {STRING, component_info(*component)->name,
              quoted(arena, version_text(arena, build->components[*component]))});
    PUSH(arena, &getters,
         {STRING, "cuda_archs", quoted(arena, targets_text(arena, &build->targets))});
    PUSH(arena, &getters,
         {STRING, "min_driver", quoted(arena, version_text(arena, build->min_driver))});
    PUSH(arena, &getters, {STRING, "json", "stamp_note.json"});
    return getters;
}

// The header holds no facts, so a new commit recompiles only the .c file.
const char *c_header(Arena *arena, const char *stem)
{
    const char *prefix = identifier(arena, stem);
    Getters getters = getters_of(arena, &(Build){0});
    Text text = {.arena = arena};
    text_add(&text,
             "// " STAMP_BANNER "\n#ifndef %s_INCLUDED\n#define %s_INCLUDED\n\n"
             "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n"
             "// How this was built. What is absent or unknown is NULL, or 0.\n",
             prefix, prefix);
    EACH (getter, &getters)
        text_add(&text, "%s%s_%s(void);\n", getter->type, prefix, getter->name);
    text_add(&text,
             STRING "%s_extra(const char *key);\n\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
             prefix);
    return text.chars;
}

static void add_note(Text *text, const char *json)
{
    size_t size = strlen(json) + 1;
    text_add(text,
             "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n"
             "// An ELF note, which stripping leaves in place.\n"
             "__attribute__((section(\"" STAMP_NOTE_SECTION "\"), aligned(4), used))\n"
             "static const struct {\n"
             "    unsigned int owner_size, json_size, type;\n"
             "    char owner[8], json[%zu];\n"
             "} stamp_note = {%zu, %zu, %#x, \"" STAMP_NOTE_OWNER "\", %s};\n",
             (size + 3) / 4 * 4, sizeof STAMP_NOTE_OWNER, size, (unsigned)STAMP_NOTE_TYPE,
             quoted(text->arena, json));
}

const char *c_source(Arena *arena, const Build *build, const char *json, const char *stem)
{
    const char *prefix = identifier(arena, stem);
    Getters getters = getters_of(arena, build);
    Text text = {.arena = arena};
    text_add(&text, "// " STAMP_BANNER "\n#include \"%s.h\"\n\n#include <string.h>\n\n", stem);
    add_note(&text, json);
    EACH (getter, &getters)
        text_add(&text, "\n%s%s_%s(void)\n{\n    return %s;\n}\n", getter->type, prefix,
                 getter->name, getter->value);
    text_add(&text, "\n" STRING "%s_extra(const char *key)\n{\n    (void)key;\n", prefix);
    EACH (extra, &build->extra)
        text_add(&text, "    if (strcmp(key, %s) == 0)\n        return %s;\n",
                 quoted(arena, extra->key), quoted(arena, extra->value));
    text_add(&text, "    return NULL;\n}\n\n// " STAMP_LABEL "%s\n", json);
    return text.chars;
}
