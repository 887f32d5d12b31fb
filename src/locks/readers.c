#include "locks/readers.h"

#include "base/path.h"
#include "locks/lock.h"
#include "tables/torch_builds.h"

const Error *read_more_text(Reading *reading, const char *path, const char **text)
{
    Arena *arena = reading->arena;
    if (++reading->files > LOCK_MAX_FILES)
        return error_new(arena, ERROR_LIMIT, "leads to more than %d files", LOCK_MAX_FILES);
    TRY(error_about(arena, path, lock_read_text(arena, path, text)));
    reading->bytes += strlen(*text);
    if (reading->bytes > LOCK_MAX_BYTES)
        return error_new(arena, ERROR_LIMIT, "leads to more than %d MiB", LOCK_MAX_BYTES >> 20);
    return NULL;
}

Place place_of_text(const char *path, const char *text, const char *wanted)
{
    return (Place){path, .text = text, .wanted = wanted};
}

const Error *error_at(Arena *arena, const Place *place, const Error *error)
{
    if (!error)
        return NULL;
    size_t line = place->line;
    const char *found = place->text ? strstr(place->text, place->wanted) : NULL;
    found = found && *found == '\n' ? found + 1 : found;
    for (const char *at = place->text; found && *at && at <= found; at = str_next_line(at))
        line++;
    return error_about(
        arena, line ? str_format(arena, "%s: line %zu", place->path, line) : place->path, error);
}

const json_t *json_at(const json_t *table, const char *path)
{
    for (size_t length; table && *path; path += length + (path[length] == '.')) {
        length = strcspn(path, ".");
        table = json_object_getn(table, path, length);
    }
    return table;
}

const Error *add_package(Reading *reading, Lock *lock, const Place *place, LockedPackage package)
{
    Arena *arena = reading->arena;
    LockedPackages *list = place->role == ROLE_REQUIREMENT  ? &lock->packages
                           : place->role == ROLE_CONSTRAINT ? &lock->bounds
                                                            : &lock->overrides;
    // The total has a higher limit, since all extras and groups are read, whichever are chosen.
    if (list->count >= LOCK_MAX_PACKAGES || ++reading->packages > (size_t)10 * LOCK_MAX_PACKAGES)
        return error_at(arena, place,
                        error_new(arena, ERROR_LIMIT, "is past %d packages", LOCK_MAX_PACKAGES));
    if (!package.place)
        package.place =
            place->line ? str_format(arena, "%s: line %zu", place->path, place->line) : place->path;
    PUSH(arena, list, package);
    return NULL;
}

const Error *add_requirement(Reading *reading, Lock *lock, const Place *place, const char *text)
{
    Arena *arena = reading->arena;
    LockedPackage package;
    if (!parse_requirement(arena, path_folder(arena, place->path), text, &package))
        return error_at(arena, place,
                        error_new(arena, ERROR_DAMAGED, "is not a requirement: %.80s",
                                  without_credentials(arena, text)));
    return add_package(reading, lock, place, package);
}

void add_index(Arena *arena, Lock *lock, const char *option, const char *url)
{
    const char *line = str_format(arena, "%s %.*s", option, (int)strcspn(url, "\r\n"), url);
    if (lock->index_options.count >= LOCK_MAX_FILES || strings_contain(&lock->index_options, line))
        return;
    PUSH(arena, &lock->index_options, line);
    PUSH(arena, &lock->indexes, url);
    lock->skips_pypi |= str_equal(option, "--index-url");
}

void add_torch_backend(Arena *arena, Lock *lock, const char *backend)
{
    if (backend && glob_matches("+([a-z0-9.])", backend))
        lock->torch_index = str_format(arena, TORCH_INDEX "%s", backend);
}
