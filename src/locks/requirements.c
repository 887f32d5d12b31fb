#include "locks/requirements.h"

#include <string.h>

#include "base/path.h"
#include "base/python_version.h"
#include "base/safe_fnmatch.h"
#include "base/span.h"
#include "formats/wheel_tags.h"
#include "locks/credentials.h"
#include "locks/lock_text.h"

enum { MAX_FILES = 256 };

static bool matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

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

typedef struct {
    Arena *arena;
    Lock *lock;
    Map seen; // files, by their identity
    LockedPackages constraints;
} Reader;

typedef struct {
    const char *path;
    bool is_constraints;
    size_t line;
} Place;

static const Error *read_lines(Reader *reader, Place place, const char *text);

static const Error *follow(Reader *reader, const Place *from, const char *name, bool is_constraints)
{
    Arena *arena = reader->arena;
    if (strstr(name, "://"))
        return error_new(arena, ERROR_UNSUPPORTED, "names a file by its URL; save that file first");
    const char *path = *name == '/' ? name : path_join(arena, path_folder(arena, from->path), name);
    const char *text, *identity = file_identity(arena, path);
    if (identity &&
        !map_add(arena, &reader->seen, str_format(arena, "%d%s", is_constraints, identity)))
        return NULL;
    if (reader->seen.count > MAX_FILES)
        return error_new(arena, ERROR_LIMIT, "leads to more than %d files", MAX_FILES);
    TRY(error_about(arena, path, lock_read_text(arena, path, &text)));
    return read_lines(reader, (Place){path, is_constraints}, text);
}

// A wheel's file, or else something that an installer would build.
static void take_location(Reader *reader, const Place *place, const char *location,
                          LockedPackage *package)
{
    Arena *arena = reader->arena;
    LockedWheel wheel = wheel_at(arena, path_folder(arena, place->path), location);
    const char *egg = strstr(location, "egg=");
    package->has_source = !wheel.file_name;
    package->is_project = !package->name && !wheel.file_name && !wheel.url;
    if (wheel.file_name) {
        PUSH(arena, &package->wheels, wheel);
        package->version = wheel_version(arena, wheel.file_name);
    }
    const char *name = package->name ? package->name
                       : wheel.file_name
                           ? str_slice(arena, wheel.file_name, strcspn(wheel.file_name, "-"))
                       : egg ? str_slice(arena, egg + 4, strcspn(egg + 4, "&["))
                             : without_credentials(arena, location);
    package->name =
        package->name || wheel.file_name || egg ? python_name_normalise(arena, name) : name;
}

static Strings take_hashes(Arena *arena, char *line)
{
    char *options = strstr(line, " --");
    Strings words = str_split(arena, options ? options : "", " ="), hashes = {0};
    EACH (word, &words)
        if (str_starts(*word, "sha256:"))
            PUSH(arena, &hashes, str_lower(arena, *word + strlen("sha256:")));
    if (options)
        *options = '\0';
    return hashes;
}

static const Error *read_requirement(Reader *reader, const Place *place, char *line)
{
    Arena *arena = reader->arena;
    Lock *lock = reader->lock;
    Strings hashes = take_hashes(arena, line);
    LockedPackage package = {0};
    PythonRequirement requirement;
    bool is_location = matches("@([./]*|+([a-z+])://*|file:*|+([! @]).@(whl|tar.gz|zip))", line);
    if (is_location) {
        take_location(reader, place, str_slice(arena, line, strcspn(line, " ;")), &package);
    } else if (python_requirement_parse(arena, line, &requirement)) {
        package = locked_from_requirement(arena, &requirement);
        if (requirement.url)
            take_location(reader, place, requirement.url, &package);
    } else {
        return error_new(arena, ERROR_DAMAGED, "is not a requirement: %.80s",
                         without_credentials(arena, line));
    }
    package.hashes = hashes;
    if (!package.version && !package.has_source)
        package.place = str_format(arena, "%s: line %zu: %s", place->path, place->line, line);
    PUSH(arena, place->is_constraints ? &reader->constraints : &lock->packages, package);
    if (!package.has_source) // a resolver would build it, and so run its code
        PUSH(arena, place->is_constraints ? &lock->constraints : &lock->requirements,
             package.wheels.count && package.wheels.items[0].path ? package.wheels.items[0].path
                                                                  : line);
    return NULL;
}

static const Error *read_option(Reader *reader, const Place *place, const char *line)
{
    Arena *arena = reader->arena;
    size_t length = line[1] == '-' ? strcspn(line, " =") : strnlen(line, 2);
    const char *option = str_slice(arena, line, length), *rest = line + length;
    rest += strspn(rest, " =\"'");
    char *value = str_slice(arena, rest, strcspn(rest, "\"'"));
    if (matches("@(-[rc]|--requirement|--constraint)", option))
        return follow(reader, place, value, matches("@(-c|--constraint)", option));
    if (matches("@(-e|--editable)", option)) {
        LockedPackage package = {0};
        take_location(reader, place, value, &package);
        PUSH(arena, &reader->lock->packages, package);
    } else if (matches("@(-f|--find-links)", option) && !strstr(value, "://") && *value != '/') {
        const char *folder = path_join(arena, path_folder(arena, place->path), value);
        PUSH(arena, &reader->lock->index_options, str_format(arena, "--find-links %s", folder));
        PUSH(arena, &reader->lock->indexes, folder);
    } else if (matches("@(-[if]|--@(?(extra-)index-url|find-links|no-index))", option)) {
        PUSH(arena, &reader->lock->index_options, line);
        if (*value)
            PUSH(arena, &reader->lock->indexes, value);
        reader->lock->skips_pypi |= matches("@(-i|--index-url|--no-index)", option);
    } else if (!matches("--@(pre|prefer-binary|@(no|only)-binary|require-hashes|trusted-host|"
                        "use-feature)",
                        option)) {
        return error_new(arena, ERROR_DAMAGED, "has an option that pip does not take there: %.40s",
                         option);
    }
    return NULL;
}

// Joins continued lines, and drops the comment. Moves `text` past them.
static char *next_line(Arena *arena, const char **text, size_t *count)
{
    Text line = {.arena = arena};
    for (bool goes_on = true; goes_on && **text; *text = str_next_line(*text), ++*count) {
        Span part = {*text, strcspn(*text, "\n")}, trimmed = span_trim(part);
        goes_on = span_take_last(&trimmed, "\\") && *trimmed.chars != '#';
        size_t end = goes_on ? (size_t)(trimmed.chars + trimmed.length - part.chars) : part.length;
        text_add_bytes(&line, part.chars, end);
    }
    char *chars = str_copy(arena, text_string(&line));
    for (char *at = chars; *at; at++) {
        if (*at == '\t')
            *at = ' ';
        if (*at == '#' && (at == chars || at[-1] == ' ')) {
            *at = '\0';
            break;
        }
    }
    return str_trim(arena, chars);
}

static const Error *read_lines(Reader *reader, Place place, const char *text)
{
    Arena *arena = reader->arena;
    for (size_t count = 0; *text;) {
        place.line = count + 1;
        char *line = next_line(arena, &text, &count);
        const Error *error = !*line         ? NULL
                             : *line == '-' ? read_option(reader, &place, line)
                                            : read_requirement(reader, &place, line);
        if (reader->lock->packages.count + reader->constraints.count > LOCK_MAX_PACKAGES && !error)
            error = error_new(arena, ERROR_LIMIT, "is past %d packages", LOCK_MAX_PACKAGES);
        if (error)
            return error_new(arena, error->code, "%s: line %zu: %s", place.path, place.line,
                             error->message);
    }
    return NULL;
}

const Error *read_requirements(Arena *arena, Lock *lock)
{
    Reader reader = {arena, lock};
    const char *identity = file_identity(arena, lock->name);
    if (identity)
        map_add(arena, &reader.seen, str_format(arena, "0%s", identity));
    TRY(read_lines(&reader, (Place){lock->name}, lock->text));
    Map pins = {0};
    EACH (constraint, &reader.constraints)
        if (constraint->version && !constraint->marker)
            map_put(arena, &pins, constraint->name, constraint->version);
    EACH (package, &lock->packages)
        if (!package->version && !package->has_source)
            package->version = map_get(&pins, package->name);
    if (!lock->packages.count)
        return error_new(arena, ERROR_DAMAGED, "%s: lists no packages", lock->name);
    return NULL;
}
