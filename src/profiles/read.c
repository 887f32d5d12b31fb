// Reads and checks the text of one profile.
#include "base/json.h"
#include "base/python_packaging.h"
#include "profiles/fields.h"

enum { MAX_RELEASES = 256 };

// These keys are used before a package's version is known, so a release cannot change them.
static const Error *refuse_general_keys(Arena *arena, json_t *release, const char *place)
{
    static const char *const keys[] = {
        "name",  "packages",  "role",        "module",   "library_folders", "opens_late",
        "build", "libraries", "cudnn_check", "releases", "$schema"};
    EACH_ROW (key, keys)
        if (json_object_get(release, *key))
            return error_new(arena, ERROR_USAGE, "%s.%s cannot differ between releases", place,
                             *key);
    return NULL;
}

static const Error *read_releases(Arena *arena, const json_t *releases, ProfileFile *file)
{
    if (releases && (!json_is_array(releases) || json_array_size(releases) > MAX_RELEASES))
        return error_new(arena, ERROR_USAGE, "releases must be a list of at most %d", MAX_RELEASES);
    for (size_t i = 0; i < json_array_size(releases); i++) {
        json_t *release = json_array_get(releases, i);
        const char *place = str_format(arena, "releases[%zu]", i);
        const char *versions = json_text_at(release, "versions");
        Profile changed = file->general;
        TRY(refuse_general_keys(arena, release, place));
        TRY(profile_read_fields(arena, release, place, &changed));
        if (!versions || !*versions || !python_specifiers_are_valid(versions))
            return error_new(arena, ERROR_USAGE,
                             "%s.versions must be specifiers, such as \">=2.8,<2.10\"", place);
        PUSH(arena, &file->releases, {versions, json_write(arena, release, JSON_COMPACT).chars});
    }
    return NULL;
}

const Error *profile_read(Arena *arena, const char *text, ProfileFile *file)
{
    json_error_t fault;
    json_t *object = json_parse(arena, text, JSON_REJECT_DUPLICATES, &fault);
    if (!object)
        return error_new(arena, ERROR_USAGE, "is not JSON: %s, in line %d", fault.text, fault.line);
    *file = (ProfileFile){0};
    TRY(profile_read_fields(arena, object, "", &file->general));
    const Profile *profile = &file->general;
    const char *missing = !profile->name             ? "name"
                          : !profile->packages.count ? "packages"
                          : !profile->sources.count  ? "sources"
                                                     : NULL;
    if (missing)
        return error_new(arena, ERROR_USAGE, "%s is missing", missing);
    if (json_object_get(object, "$schema") && !json_text_at(object, "$schema"))
        return error_new(arena, ERROR_USAGE, "$schema must be a string");
    if (json_object_get(object, "versions"))
        return error_new(arena, ERROR_USAGE, "versions belongs in an item of releases");
    return read_releases(arena, json_object_get(object, "releases"), file);
}
