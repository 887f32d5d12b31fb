#include "profiles/profiles.h"

#include <string.h>

#include "base/json.h"
#include "base/path.h"
#include "base/python_packaging.h"
#include "base/text.h"
#include "io/files.h"
#include "profiles/fields.h"

enum { MAX_PROFILE_BYTES = 1 << 20, MAX_PROFILES = 4096 };

static void list_late_openings(Arena *arena, Profiles *profiles)
{
    profiles->opens_late = (LateOpenings){0};
    EACH (file, &profiles->files)
        APPEND(arena, &profiles->opens_late, &file->general.opens_late);
}

Profiles *profiles_built_in(Arena *arena)
{
    Profiles *profiles = NEW(arena, Profiles);
    for (const ProfileFile *const *file = built_in_profiles; *file; file++)
        PUSH(arena, &profiles->files, **file);
    list_late_openings(arena, profiles);
    return profiles;
}

const Error *profiles_add_text(Arena *arena, Profiles *profiles, const char *text)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    ProfileFile added = {0};
    TRY(profile_read(arena, text + (str_starts(text, byte_order_mark) ? 3 : 0), &added));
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
    EACH (release, &file->releases) // each was checked when it was read, so none can fail
        if (is_in_releases(version, release->versions))
            profile_read_fields(arena, json_parse(arena, release->text, 0, NULL), "", profile);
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
