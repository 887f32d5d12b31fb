// A build, as `stamp` and `show` report it and as a stamp stores it.
#include "base/json.h"
#include "report/report.h"
#include "tables/components.h"

static void put_truth(Json parent, const char *key, Truth truth)
{
    if (truth == TRUTH_UNKNOWN)
        put_string(parent, key, NULL);
    else
        put_bool(parent, key, truth == TRUTH_YES);
}

static void put_version_parts(Json object, const char *version)
{
    static const char *const keys[] = {"major", "minor", "patch"};
    VersionParts parts = version_parts(version);
    for (size_t i = 0; i < COUNT(keys); i++)
        put_optional_number(object, keys[i], parts.numbers.count, parts.numbers.part[i]);
    put_string(object, "suffix", *parts.suffix ? parts.suffix : NULL);
}

static void put_build(Json document, const Build *build)
{
    Json object = put_object(document, "build");
    put_string(object, "name", build->name);
    put_string(object, "version", build->version);
    put_version_parts(object, build->version);
    put_string(object, "commit", build->commit);
    put_truth(object, "is_tagged", build->is_tagged);
    put_truth(object, "dirty", build->dirty);
    EACH_ROW (component, main_components)
        put_version(object, component_info(*component)->name, build->components[*component]);
    Json others = put_object(object, "components");
    EACH_COMPONENT (component)
        if (!is_main_component(component) && build->components[component].count)
            put_version(others, component_info(component)->name, build->components[component]);
    Strings targets = target_names(document.arena, &build->targets);
    put_strings(object, "targets", &targets);
    put_version(object, "min_driver", build->min_driver);
    Json extras = put_object(object, "extra");
    EACH (extra, &build->extra)
        put_string(extras, extra->key, extra->value);
}

const char *stamp_json(Arena *arena, const Build *build, bool is_one_line)
{
    Json document = json_document(arena);
    put_number(document, "schema", STAMP_SCHEMA);
    put_build(document, build);
    size_t layout = JSON_ENSURE_ASCII | (is_one_line ? JSON_COMPACT : JSON_INDENT(2));
    Text text = json_write(arena, document.value, layout);
    text_add(&text, "%s", is_one_line ? "" : "\n");
    return text.chars;
}

void put_stamping(Json document, const Stamping *stamping)
{
    put_build(document, &stamping->build);
    Json outputs = put_list(document, "outputs");
    EACH (output, &stamping->outputs) {
        Json item = put_object(outputs, NULL);
        put_string(item, "path", output->path);
        put_bool(item, "changed", output->is_changed);
        put_build(item, output->build ? output->build : &stamping->build);
    }
    Json warnings = put_list(document, "warnings");
    EACH (warning, &stamping->warnings)
        put_string(warnings, NULL, str_printable(document.arena, *warning));
}

void put_showing(Json document, const Showing *showing)
{
    const Description *description = &showing->description;
    put_build(document, &description->build);
    put_string(document, "source", description->source);
    put_bool(document, "stamped", description->is_stamp);
    put_strings(document, "from_binaries", &description->from_binaries);
    put_strings(document, "undecided", &showing->undecided);
    if (!showing->is_verified) {
        put_string(document, "differences", NULL);
        return;
    }
    Json differences = put_list(document, "differences");
    EACH (difference, &showing->differences) {
        Json item = put_object(differences, NULL);
        put_string(item, "fact", difference->fact);
        put_string(item, "claimed", difference->claimed);
        put_string(item, "found", difference->found);
        put_string(item, "message", difference->message);
    }
}
