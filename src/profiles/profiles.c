#include "profiles/profiles.h"

#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "base/text.h"
#include "io/files.h"

enum { MAX_PROFILE_BYTES = 1 << 20, MAX_PROFILES = 4096, MAX_RELEASES = 256 };

// These are used before a package's version is known, or are no field at all.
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

static const Error *check_releases(Arena *arena, const ProfileFile *file)
{
    if (file->releases &&
        (!json_is_array(file->releases) || json_array_size(file->releases) > MAX_RELEASES))
        return error_new(arena, ERROR_USAGE, "releases must be a list of at most %d", MAX_RELEASES);
    for (size_t i = 0; i < json_array_size(file->releases); i++) {
        json_t *release = json_array_get(file->releases, i);
        const char *place = str_format(arena, "releases[%zu]", i);
        const char *versions = json_text_at(release, "versions");
        Profile changed = file->general;
        TRY(refuse_general_keys(arena, release, place));
        TRY(profile_read_fields(arena, release, place, &changed));
        if (!versions || !*versions || !python_specifiers_are_valid(versions))
            return error_new(arena, ERROR_USAGE,
                             "%s.versions must be specifiers, such as \">=2.8,<2.10\"", place);
    }
    return NULL;
}

// Packages are matched by their normalised names, however a profile spells them.
static const char *normalised(Arena *arena, const char *glob)
{
    char *key = glob ? str_lower(arena, glob) : NULL;
    for (char *at = key; at && (at = strpbrk(at, "_."));)
        *at = '-';
    return key;
}

static void normalise_names(Arena *arena, Profile *profile)
{
    Strings *lists[] = {&profile->packages, &profile->needs};
    EACH_ROW (list, lists)
        EACH (glob, *list)
            *glob = normalised(arena, *glob);
    EACH (rule, &profile->enforces)
        rule->package = normalised(arena, rule->package);
    EACH (pair, &profile->pairs)
        pair->package = normalised(arena, pair->package);
}

static const Error *read_profile(Arena *arena, const char *text, ProfileFile *file)
{
    json_error_t fault;
    json_t *object = json_parse(arena, text, JSON_REJECT_DUPLICATES, &fault);
    if (!object)
        return error_new(arena, ERROR_USAGE, "is not JSON: %s, in line %d", fault.text, fault.line);
    *file = (ProfileFile){.releases = json_object_get(object, "releases")};
    TRY(profile_read_fields(arena, object, "", &file->general));
    normalise_names(arena, &file->general);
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
    return check_releases(arena, file);
}

static void list_late_openings(Arena *arena, Profiles *profiles)
{
    profiles->opens_late = (LateOpenings){0};
    EACH (file, &profiles->files)
        EACH (opening, &file->general.opens_late)
            PUSH(arena, &profiles->opens_late, *opening);
}

Profiles *profiles_built_in(Arena *arena)
{
    Profiles *profiles = NEW(arena, Profiles);
    for (const char *const *text = built_in_profiles; *text; text++) {
        ProfileFile file;
        const Error *error = read_profile(arena, *text, &file);
        if (error)
            arena_set_fatal_error(arena, "a built-in profile", error->message);
        else
            PUSH(arena, &profiles->files, file);
    }
    list_late_openings(arena, profiles);
    return profiles;
}

const Error *profiles_add_text(Arena *arena, Profiles *profiles, const char *text)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    ProfileFile added = {0};
    TRY(read_profile(arena, text + (str_starts(text, byte_order_mark) ? 3 : 0), &added));
    if (profiles->files.count >= MAX_PROFILES)
        return error_new(arena, ERROR_LIMIT, "is one of more than %d profiles", MAX_PROFILES);
    size_t place = 0;
    while (place < profiles->files.count &&
           !str_equal(profiles->files.items[place].general.name, added.general.name))
        place++;
    if (place == profiles->files.count)
        PUSH(arena, &profiles->files, added);
    memmove(profiles->files.items + 1, profiles->files.items, place * sizeof added);
    profiles->files.items[0] = added;
    list_late_openings(arena, profiles);
    return NULL;
}

const Error *profiles_add_folder(Arena *arena, Profiles *profiles, const char *folder)
{
    Nodes nodes;
    TRY(error_about(arena, folder, folder_list(arena, folder, &nodes)));
    size_t added = 0;
    EACH (node, &nodes) {
        if (safe_fnmatch("*.json", path_name(node->path), FNM_CASEFOLD | FNM_PERIOD) != 0)
            continue;
        char *text;
        TRY(error_about(arena, node->path,
                        outer_read_text(arena, NULL, node->path, MAX_PROFILE_BYTES, &text)));
        TRY(error_about(arena, node->path, profiles_add_text(arena, profiles, text)));
        added++;
    }
    return added ? NULL : error_new(arena, ERROR_USAGE, "%s: holds no *.json profile", folder);
}

static bool matches(const char *glob, const char *text)
{
    return glob && safe_fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

// A profile for one package wins over one for a vendor's whole family.
const ProfileFile *profile_of_package(const Profiles *profiles, const char *key)
{
    const ProfileFile *family = NULL;
    EACH (file, &profiles->files) {
        EACH (glob, &file->general.packages) {
            if (!matches(*glob, key))
                continue;
            if (file->general.role != ROLE_VENDOR_LIBRARIES)
                return file;
            family = family ? family : file;
        }
    }
    return family;
}

const Profile *profile_of_library(const Profiles *profiles, const char *soname)
{
    EACH (file, &profiles->files)
        if (matches(file->general.libraries, soname))
            return &file->general;
    return NULL;
}

// A package with no version is taken for the newest.
static bool is_in_releases(const char *version, const char *specifiers)
{
    return !specifiers ||
           python_version_satisfies(python_version_is_valid(version) ? version : "999999",
                                    specifiers) == ANSWER_YES;
}

static void keep_rows_of_release(Arena *arena, Profile *profile, const char *version)
{
    Profile all = *profile;
    profile->tools = (ToolRules){0};
    profile->known_failures = (__typeof__(all.known_failures)){0};
    EACH (tool, &all.tools)
        if (is_in_releases(version, tool->in_releases))
            PUSH(arena, &profile->tools, *tool);
    EACH (failure, &all.known_failures)
        if (is_in_releases(version, failure->in_releases))
            PUSH(arena, &profile->known_failures, *failure);
}

const Profile *profile_for_release(Arena *arena, const ProfileFile *file, const char *version)
{
    Profile *profile = arena_copy(arena, &file->general, sizeof *profile);
    for (size_t i = 0; i < json_array_size(file->releases); i++) {
        json_t *release = json_array_get(file->releases, i);
        if (is_in_releases(version, json_text_at(release, "versions")))
            profile_read_fields(arena, release, "", profile); // it was checked when it was read
    }
    keep_rows_of_release(arena, profile, version);
    return profile;
}

bool profiles_name_library_folder(const Profiles *profiles, const char *path)
{
    EACH (file, &profiles->files)
        if (file->general.library_folders &&
            safe_fnmatch(file->general.library_folders, path, FNM_EXTMATCH | FNM_PATHNAME) == 0)
            return true;
    return false;
}
