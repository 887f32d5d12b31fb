// pylock.toml (PEP 751), and the tables of packages and wheels that other locks share with it.
#include <string.h>

#include "base/json.h"
#include "base/python_packaging.h"
#include "base/span.h"
#include "formats/wheel_tags.h"
#include "locks/readers.h"

const Error *read_locked_wheel(Arena *arena, const char *folder, const char *place,
                               const json_t *item, LockedWheel *wheel)
{
    const char *url = json_text_at(item, "url"), *path = json_text_at(item, "path");
    const char *name =
        // "file" is Poetry's key.
        json_text_at(item, json_object_get(item, "file") ? "file" : "name");
    const char *hash = json_text_at(item, "hash");
    place = url ? url : path ? path : place;
    *wheel = place ? wheel_at(arena, folder, place) : (LockedWheel){0};
    if (name && wheel_name_tag(name) && !strchr(name, '/'))
        wheel->file_name = name;
    if (!wheel->file_name)
        return error_new(arena, ERROR_DAMAGED, "has a wheel with no url or path that names one");
    hash = hash && str_starts(hash, "sha256:")
               ? hash + strlen("sha256:")
               : json_text_at(json_object_get(item, "hashes"), "sha256");
    if (hash && (strlen(hash) != 64 || hash[strspn(hash, DIGITS "abcdefABCDEF")]))
        return error_new(arena, ERROR_DAMAGED, "has a sha256 that is not 64 hexadecimal digits");
    wheel->sha256 = hash ? str_lower(arena, hash) : wheel->sha256;
    wheel->size = (uint64_t)MAX(json_integer_value(json_object_get(item, "size")), 0);
    return NULL;
}

const Error *read_locked_package(Arena *arena, const char *folder, const char *place,
                                 const json_t *item, LockedPackage *package)
{
    const json_t *wheels = json_object_get(item, "wheels"), *entry;
    const json_t *version = json_object_get(item, "version");
    *package = (LockedPackage){python_name_normalise(arena, json_text_at(item, "name")),
                               json_string_value(version), .marker = json_text_at(item, "marker")};
    if (version && !(package->version && python_version_is_valid(package->version)))
        return error_new(arena, ERROR_DAMAGED, "has a version that is not one");
    if (package->marker && !python_marker_is_valid(arena, package->marker))
        return error_new(arena, ERROR_DAMAGED, "has a malformed marker");
    if (wheels && !json_is_array(wheels))
        return error_new(arena, ERROR_DAMAGED, "has wheels that are not a list");
    EACH_JSON (entry, wheels) {
        LockedWheel wheel;
        TRY(read_locked_wheel(arena, folder, place, entry, &wheel));
        PUSH(arena, &package->wheels, wheel);
    }
    LockedWheel archive;
    if (!wheels &&
        !read_locked_wheel(arena, folder, NULL, json_object_get(item, "archive"), &archive))
        PUSH(arena, &package->wheels, archive);
    if (!package->version && package->wheels.count)
        package->version = wheel_version(arena, package->wheels.items[0].file_name);
    package->has_source = !package->wheels.count || json_object_get(item, "sdist");
    return NULL;
}

const Error *check_locked_names(Arena *arena, const json_t *table, const char *key)
{
    const json_t *list = json_object_get(table, key), *item;
    if (!json_is_array(list))
        return error_new(arena, ERROR_DAMAGED, "has no list named %s", key);
    if (json_array_size(list) > LOCK_MAX_PACKAGES)
        return error_new(arena, ERROR_LIMIT, "lists more than %d packages", LOCK_MAX_PACKAGES);
    EACH_JSON (item, list)
        if (!json_string_length(json_object_get(item, "name")))
            return error_new(arena, ERROR_DAMAGED, "%s[%zu] has no name", key, item_at);
    return NULL;
}

// An extra or a group holds the packages whose markers name it.
static void add_pylock_offers(Arena *arena, Lock *lock, const char *key, bool is_group)
{
    Strings names = json_texts_at(arena, lock->table, key);
    for (size_t i = 0; i < MIN(names.count, LOCK_MAX_FILES); i++) {
        LockedPackages held = {0};
        EACH (package, &lock->packages)
            if (package->marker && strstr(package->marker, names.items[i]))
                PUSH(arena, &held, *package);
        add_offer(arena, lock, is_group, names.items[i], &held);
    }
}

const Error *read_pylock(Arena *arena, Lock *lock)
{
    const json_t *list = json_object_get(lock->table, "packages"), *item;
    TRY(check_locked_names(arena, lock->table, "packages"));
    EACH_JSON (item, list) {
        LockedPackage package;
        TRY(error_about(arena, json_text_at(item, "name"),
                        read_locked_package(arena, lock->folder, NULL, item, &package)));
        package.is_project = str_equal(json_string_value(json_at(item, "directory.path")), ".");
        package.index = json_text_at(item, "index");
        PUSH(arena, &lock->packages, package);
    }
    add_pylock_offers(arena, lock, "extras", false);
    add_pylock_offers(arena, lock, "dependency-groups", true);
    lock->default_groups = json_texts_at(arena, lock->table, "default-groups");
    return NULL;
}
