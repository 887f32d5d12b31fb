#include "locks/read_lock.h"

#include <string.h>

#include "base/json_parse.h"
#include "base/path.h"
#include "base/python_version.h"
#include "formats/toml.h"
#include "locks/detect.h"
#include "locks/installed_list.h"
#include "locks/lock_text.h"
#include "locks/requirements.h"
#include "locks/toml_locks.h"

const Error *lock_of_toml(Arena *arena, const char *text, Lock *lock)
{
    json_t *table;
    TRY(toml_parse(arena, text, strlen(text), &table));
    lock->table = table;
    lock->is_whole = true;
    lock->requires_python = json_text_at(table, "requires-python");
    const json_t *version = json_object_get(table, "version");
    const char *lock_version = json_text_at(table, "lock-version");
    if (!lock_version && !json_is_integer(version))
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is neither a pylock.toml nor a uv.lock; export it as one of those, or as "
                         "a requirements file");
    lock->kind = lock_version ? LOCK_PYLOCK : LOCK_UV;
    if (lock_version ? version_scan(lock_version, NULL).part[0] != 1
                     : json_integer_value(version) != 1)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is a lock of a version other than 1, which needs a later gpuvet");
    return NULL;
}

// As pyenv and uv keep it.
static Version python_of_project(Arena *arena, const char *folder)
{
    const char *text;
    if (lock_read_text(arena, path_join(arena, folder, ".python-version"), &text))
        return (Version){0};
    Version version = version_scan(text + strcspn(text, "0123456789"), NULL);
    return version.count > 1 && version.part[0] == 3 ? version : (Version){0};
}

const Error *lock_open(Arena *arena, const Host *host, const char *path,
                       const ProjectChoice *choice, Lock *lock)
{
    *lock = (Lock){0};
    const char *file = host->root ? NULL : lock_file_at(arena, path);
    if (!file)
        return NULL;
    const char *text;
    const Error *error = lock_read_text(arena, file, &text);
    bool must_be_lock = is_named_like_a_lock(file) || !is_file(file);
    if (error)
        return must_be_lock ? error_about(arena, file, error) : NULL;
    *lock = (Lock){lock_kind_of(arena, file, text), file, path_folder(arena, file), text,
                   .choice = *choice};
    if (!lock->kind && must_be_lock)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "%s: holds no image, package or archive, and no list of packages", file);
    if (lock->kind == LOCK_REQUIREMENTS)
        TRY(read_requirements(arena, lock));
    else if (lock->kind == LOCK_INSTALLED)
        TRY(error_about(arena, file, read_installed_list(arena, lock)));
    else if (lock->kind)
        TRY(error_about(arena, file, lock_of_toml(arena, text, lock)));
    if (lock->kind && lock->kind != LOCK_INSTALLED && is_file(file))
        lock->python = python_of_project(arena, lock->folder);
    return NULL;
}

const Error *lock_of_lines(Arena *arena, const Strings *lines, Lock *lock)
{
    *lock =
        (Lock){LOCK_REQUIREMENTS, str_join(arena, lines, " "), ".", str_join(arena, lines, "\n")};
    return read_requirements(arena, lock);
}

// One name may stand on several lines, if they agree.
static const Error *merge(Arena *arena, LockedPackage *kept, const LockedPackage *other)
{
    if (kept->version && other->version && python_version_compare(kept->version, other->version))
        return error_new(arena, ERROR_DAMAGED, "has both %s and %s", locked_label(arena, kept),
                         locked_label(arena, other));
    Strings extras = {0};
    EACH (extra, &kept->extras)
        PUSH(arena, &extras, *extra);
    EACH (extra, &other->extras)
        PUSH(arena, &extras, *extra);
    *kept = kept->version ? *kept : *other;
    kept->extras = extras;
    return NULL;
}

const Error *lock_packages(Arena *arena, const Lock *lock, const MarkerEnvironment *environment,
                           LockedPackages *packages, Strings *notes)
{
    MarkerEnvironment here = *environment;
    LockedPackages listed = lock->packages;
    if (lock->kind == LOCK_PYLOCK)
        TRY(pylock_packages(arena, lock, &here, &listed, notes));
    if (lock->kind == LOCK_UV)
        TRY(uv_lock_packages(arena, lock, &here, &listed, notes));
    if (listed.count > LOCK_MAX_PACKAGES)
        return error_new(arena, ERROR_LIMIT, "lists more than %d packages", LOCK_MAX_PACKAGES);
    Map places = {0};
    *packages = (LockedPackages){NEW_ARRAY(arena, LockedPackage, listed.count), 0, listed.count};
    EACH (package, &listed) {
        if (python_marker_holds(arena, package->marker, &here) == ANSWER_NO)
            continue;
        LockedPackage *same = map_get(&places, package->name);
        if (same) {
            TRY(merge(arena, same, package));
            continue;
        }
        packages->items[packages->count] = *package;
        map_put(arena, &places, package->name, &packages->items[packages->count++]);
    }
    return NULL;
}
