// The facts that a user states: --set, --with and --archs.
#include <string.h>

#include "base/text.h"
#include "formats/formats.h"
#include "stamp/steps.h"
#include "tables/components.h"

static bool means_none(const char *value)
{
    return glob_matches("?(none|null|false|off|0)", value);
}

static const Error *set_truth(Arena *arena, const char *value, Truth *truth)
{
    if (!glob_matches("@(true|false|on|off|yes|no|1|0)", value))
        return error_new(arena, ERROR_USAGE, "'%s' is neither true nor false", value);
    *truth = truth_of(glob_matches("@(true|on|yes|1)", value));
    return NULL;
}

static const Error *set_version(Arena *arena, Component component, const char *value,
                                Version *version)
{
    *version = component_version_parse(component, value);
    return version->count || means_none(value)
               ? NULL
               : error_new(arena, ERROR_USAGE,
                           "'%s' is not a version; write numbers with dots, or none", value);
}

// "cudnn", or "cudnn_version" as the frameworks call it.
static Component component_of_key(Arena *arena, const char *key)
{
    size_t length = strlen(key) - (str_ends(key, "_version") ? strlen("_version") : 0);
    Component component = component_named(str_slice(arena, key, length));
    return component == COMPONENT_DRIVER ? COMPONENT_COUNT : component;
}

static const Error *set_fact(Arena *arena, const char *key, const char *value, Dialect dialect,
                             Settings *settings)
{
    Build *build = &settings->build;
    const char *word = str_trim(arena, value);
    Component component = component_of_key(arena, key);
    if (component != COMPONENT_COUNT) {
        settings->sets_component[component] = true;
        return set_version(arena, component, word, &build->components[component]);
    }
    if (str_equal(key, "min_driver")) {
        settings->sets_min_driver = true;
        return set_version(arena, COMPONENT_DRIVER, word, &build->min_driver);
    }
    if (glob_matches("@(targets|cuda_archs|compiled_cuda_archs|cuda_compute_capabilities)", key)) {
        settings->sets_targets = true;
        build->targets = (Targets){0};
        return arch_list_parse(arena, word, dialect, &build->targets);
    }
    if (str_equal(key, "is_tagged") || str_equal(key, "dirty"))
        return set_truth(arena, word, key[0] == 'd' ? &build->dirty : &build->is_tagged);
    settings->sets_commit |= str_equal(key, "commit");
    const char **text = str_equal(key, "name")      ? &build->name
                        : str_equal(key, "version") ? &build->version
                        : str_equal(key, "commit")  ? &build->commit
                                                    : NULL;
    if (text)
        *text = *value ? value : NULL;
    else
        build_set_extra(arena, build, key, value);
    return NULL;
}

static const Error *read_pair(Arena *arena, const char *pair, Dialect dialect, Settings *settings)
{
    size_t length = strcspn(pair, "=");
    const char *key = str_trim(arena, str_slice(arena, pair, length));
    if (!pair[length] || !*key)
        return error_new(arena, ERROR_USAGE, "--set takes KEY=VALUE, not '%s'", pair);
    if (!str_equal(str_utf8(arena, pair), pair))
        return error_new(arena, ERROR_USAGE, "the value of %s is not UTF-8", key);
    return error_about(arena, key, set_fact(arena, key, pair + length + 1, dialect, settings));
}

// What joins a piece to the item before it, as in "nccl >= 2.20, <3".
static const char *joint(const char *item, const char *piece)
{
    if (glob_matches("[0-9]*", piece))
        return glob_matches("*[=<>]", item) ? "" : " ";
    return glob_matches("*[0-9]", item) ? "," : "";
}

static const Error *read_with(Arena *arena, const Strings *lists, FindRequest *request)
{
    Strings pieces = str_split(arena, str_join(arena, lists, ","), " \t\r\n,;"), items = {0};
    EACH (piece, &pieces) {
        const char **last = items.count ? &items.items[items.count - 1] : NULL;
        if (!last || glob_matches("[a-z]*", *piece))
            PUSH(arena, &items, *piece);
        else
            *last = str_format(arena, "%s%s%s", *last, joint(*last, *piece), *piece);
    }
    if (!items.count)
        return error_new(arena, ERROR_USAGE, "the list is empty; write 'none' to mean that");
    bool has_none = false;
    EACH (item, &items) {
        if (glob_matches("none", *item))
            has_none = true;
        else
            TRY(request_add(arena, request, *item));
    }
    if (has_none && request_names_any(request))
        return error_new(arena, ERROR_USAGE, "'none' cannot stand beside a component");
    return request->named[COMPONENT_DRIVER]
               ? error_new(arena, ERROR_USAGE, "the driver is not part of a build")
               : NULL;
}

const Error *settings_read(Arena *arena, const Strings *pairs, const Strings *with,
                           const Strings *archs, const char *dialect_name, Settings *settings)
{
    *settings = (Settings){.has_with = with->count, .has_archs = archs->count};
    Dialect dialect = dialect_name ? dialect_named(dialect_name) : DIALECT_ANY;
    if (dialect == DIALECT_COUNT)
        return error_new(arena, ERROR_USAGE,
                         "unknown dialect '%s'; give pytorch, cmake, tensorflow, paddle or nvcc",
                         dialect_name);
    EACH (pair, pairs)
        TRY(read_pair(arena, *pair, dialect, settings));
    if (with->count)
        TRY(error_about(arena, "--with", read_with(arena, with, &settings->with)));
    if (archs->count)
        TRY(error_about(
            arena, "--archs",
            arch_list_parse(arena, str_join(arena, archs, " "), dialect, &settings->archs)));
    return NULL;
}
