#include "locks/requirements.h"

#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "formats/wheel_tags.h"
#include "io/folder.h"
#include "locks/lock.h"

#define SOURCE_ARCHIVE "*.@(tar.@(gz|bz2|xz)|tgz|tar|zip)"

static const char *percent_decoded(Arena *arena, const char *text)
{
    char *plain = str_copy(arena, text), *out = plain;
    for (; *text; text++) {
        bool is_code = *text == '%' && strspn(text + 1, DIGITS "abcdefABCDEF") >= 2;
        *out++ = (char)(is_code ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : *text);
        text += is_code ? 2 : 0;
    }
    *out = '\0';
    return plain;
}

const char *wheel_version(Arena *arena, const char *file_name)
{
    const char *start = strchr(file_name, '-') + 1;
    return str_slice(arena, start, strcspn(start, "-"));
}

LockedWheel wheel_at(Arena *arena, const char *folder, const char *place)
{
    LockedWheel wheel = {0};
    const char *hash = strstr(place, "#sha256="), *path = place;
    if (hash)
        wheel.sha256 = str_lower(arena, str_slice(arena, hash + 8, strcspn(hash + 8, "&")));
    if (strstr(place, "://") || str_starts(place, "file:"))
        path = percent_decoded(arena, str_slice(arena, place, strcspn(place, "?#")));
    if (str_starts(path, "file:"))
        path += strlen(str_starts(path, "file://") ? "file://" : "file:");
    if (strstr(path, "://"))
        wheel.url = str_slice(arena, place, strcspn(place, "#"));
    else
        wheel.path = *path == '/' ? path : path_join(arena, folder, path);
    wheel.file_name = wheel_name_tag(path_name(path)) ? path_name(path) : NULL;
    return wheel;
}

LockedPackage locked_from_requirement(Arena *arena, const PythonRequirement *requirement)
{
    LockedPackage package = {python_name_normalise(arena, requirement->name),
                             .specifiers = requirement->specifiers, .marker = requirement->marker,
                             .extras = requirement->extras};
    Strings bounds = str_split(arena, requirement->specifiers, ",");
    EACH (bound, &bounds)
        if (str_starts(*bound, "==") && python_version_is_valid(*bound + strspn(*bound, "=")))
            package.version = *bound + strspn(*bound, "=");
    return package;
}

// Whether `outer` is `folder` or lies above it, as with `-e .`, or `-e ..` in
// docs/requirements.txt.
static bool is_or_contains(Arena *arena, const char *outer, const char *folder)
{
    const char *real_outer = real_path(arena, outer), *real = real_path(arena, folder);
    return real_outer && real && (str_equal(real_outer, real) || path_below(real_outer, real));
}

// Guesses a source package's name, which installers learn only by building it. A repository or an
// sdist is nearly always named after its package. A folder such as ./build need not be, so its path
// serves as its name.
static const char *name_of_source(Arena *arena, const char *location, const LockedWheel *place)
{
    const char *egg = strstr(location, "egg=");
    if (egg)
        return python_name_normalise(arena, str_slice(arena, egg + 4, strcspn(egg + 4, "&[=")));
    char *shown = str_copy(arena, without_credentials(arena, location));
    char *last =
        str_copy(arena, path_name(path_tidy(arena, str_slice(arena, shown, strcspn(shown, "@#")))));
    if (place->url && glob_matches("git+*", location) && !strstr(location, "subdirectory=")) {
        last[strlen(last) - (str_ends(last, ".git") ? strlen(".git") : 0)] = '\0';
        return *python_name_normalise(arena, last) ? python_name_normalise(arena, last) : shown;
    }
    if (glob_matches("[a-z]*-[0-9]*", last) && glob_matches(SOURCE_ARCHIVE, last))
        return python_name_normalise(arena,
                                     str_slice(arena, last, (size_t)(strrchr(last, '-') - last)));
    return strchr(shown, '/') ? shown : str_format(arena, "./%s", shown);
}

void take_location(Arena *arena, const char *folder, const char *location, LockedPackage *package)
{
    LockedWheel wheel = wheel_at(arena, folder, location);
    package->has_source = !wheel.file_name;
    if (wheel.file_name) {
        const char *name = str_slice(arena, wheel.file_name, strcspn(wheel.file_name, "-"));
        package->wheels = (LockedWheels){0};
        PUSH(arena, &package->wheels, wheel);
        package->version = wheel_version(arena, wheel.file_name);
        package->name = package->name ? package->name : python_name_normalise(arena, name);
        return;
    }
    package->version = NULL;
    package->folder = wheel.path && has_folder_at(arena, wheel.path) ? wheel.path : NULL;
    package->is_project = package->folder && is_or_contains(arena, package->folder, folder);
    package->name = package->name ? package->name : name_of_source(arena, location, &wheel);
}

static bool is_location(Arena *arena, const char *text)
{
    const char *start = str_slice(arena, text, strcspn(text, " @;[=<>"));
    return *start == '.' || strchr(start, '/') || str_starts(start, "file:") ||
           str_ends(start, ".whl") || glob_matches(SOURCE_ARCHIVE, start);
}

// Parses "./ops[gpu] ; os_name == 'posix'". A URL may hold a ";", so after a URL pip needs "; ".
static bool parse_location(Arena *arena, const char *folder, const char *text,
                           LockedPackage *package)
{
    const char *marker = strstr(text, strstr(text, "://") ? "; " : ";");
    marker = marker ? marker : strstr(text, " ;");
    char *location =
        str_trim(arena, marker ? str_slice(arena, text, (size_t)(marker - text)) : text);
    char *extras = str_ends(location, "]") ? strrchr(location, '[') : NULL;
    PythonRequirement rest;
    if (!python_requirement_parse(
            arena, str_format(arena, "x%s%s", extras ? extras : "", marker ? marker : ""), &rest))
        return false;
    if (extras)
        *extras = '\0';
    *package = (LockedPackage){.marker = rest.marker, .extras = rest.extras};
    if (!*location || (strstr(location, "://") && strchr(location, ' ')))
        return false;
    take_location(arena, folder, location, package);
    return true;
}

// Older projects write ">=1.9.*", which uv and pip before 24.1 take for ">=1.9".
static const char *without_stray_wildcards(Arena *arena, const char *text)
{
    char *plain = str_copy(arena, text), *out = plain;
    for (bool is_ordered = false; *text; text++) {
        is_ordered = strchr("<>", *text) || (is_ordered && !strchr(",;", *text));
        if (is_ordered && str_starts(text, ".*"))
            text++;
        else
            *out++ = *text;
    }
    *out = '\0';
    return plain;
}

bool parse_requirement(Arena *arena, const char *folder, const char *text, LockedPackage *package)
{
    text = str_trim(arena, text);
    if (is_location(arena, text))
        return parse_location(arena, folder, text, package);
    PythonRequirement requirement;
    if (!python_requirement_parse(arena, text, &requirement) &&
        !python_requirement_parse(arena, without_stray_wildcards(arena, text), &requirement))
        return false;
    *package = locked_from_requirement(arena, &requirement);
    if (requirement.url)
        take_location(arena, folder, requirement.url, package);
    return true;
}

const char *both_markers(Arena *arena, const char *first, const char *second)
{
    if (!first || !second || str_equal(first, second))
        return first ? first : second;
    return str_format(arena, "(%s) and (%s)", first, second);
}

const char *requirement_line_of(Arena *arena, const LockedPackage *package)
{
    const LockedWheel *wheel = package->wheels.items;
    Text line = {.arena = arena};
    text_add(&line, "%s", package->name);
    if (package->extras.count)
        text_add(&line, "[%s]", str_join(arena, &package->extras, ","));
    if (wheel && (wheel->url || wheel->path))
        text_add(&line, " @ %s", wheel->url ? wheel->url : wheel->path);
    else if (package->specifiers || package->version)
        text_add(&line, "%s%s", package->specifiers ? "" : "==",
                 package->specifiers ? package->specifiers : package->version);
    if (package->marker)
        text_add(&line, " ; %s", package->marker);
    // The text is untrusted, and must not be able to add a line.
    return str_printable(arena, text_string(&line));
}
