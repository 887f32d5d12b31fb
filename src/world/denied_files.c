// Turns the reads that were denied to the user into unread files.
#include <string.h>

#include "base/failed_reads.h"
#include "base/path.h"
#include "io/folder.h"
#include "scan/installed.h"
#include "world/prediction.h"

// The denied file, or the outermost folder that hides it, by its inner path.
static UnreadFile closed_part(const Prediction *prediction, const FailedRead *read)
{
    Arena *arena = prediction->arena;
    const char *path = read->path, *root = prediction->world->host.root;
    while (strlen(path) > 1 && !file_identity(arena, path))
        path = path_folder(arena, path);
    const char *inner = root && path_below(root, path) ? path + strlen(root) : path;
    return (UnreadFile){inner, inner, error_from_errno(arena, read->number),
                        .is_folder = is_folder(path)};
}

static bool is_in_environment(const Environment *environment, const char *path)
{
    EACH (folder, &environment->module_path)
        if (path_is_within(*folder, path))
            return true;
    return environment->prefix && path_below(environment->prefix, path);
}

void add_denied_files(const Prediction *prediction)
{
    Arena *arena = prediction->arena;
    Environment *environment = prediction->environment;
    Map known = {0};
    EACH (file, &environment->unread)
        map_add(arena, &known, file->path);
    FailedReads denied = reads_denied(arena);
    EACH (read, &denied) {
        UnreadFile file = closed_part(prediction, read);
        file.name = environment_shown_name(environment, file.path);
        if (is_in_environment(environment, file.path) && !map_get(&known, read->path) &&
            map_add(arena, &known, file.path))
            PUSH(arena, &environment->unread, file);
    }
}

static void add_once(const Prediction *prediction, Map *counted, UnreadFile file)
{
    if (map_add(prediction->arena, counted, file.path))
        PUSH(prediction->arena, &prediction->inventory->unread, file);
}

void add_denied_libraries(const Prediction *prediction)
{
    Arena *arena = prediction->arena;
    FailedReads denied = reads_denied(arena);
    if (!denied.count)
        return;
    Map by_name = {0}, counted = {0};
    EACH (read, &denied)
        map_put(arena, &by_name, path_name(read->path), read);
    EACH (file, &prediction->inventory->unread)
        if (!file->is_unused)
            map_add(arena, &counted, file->path);
    EACH (entry, &prediction->inventory->entry_points) {
        EACH (file, &entry->loaded) {
            const Binary *copy = (*file)->unreadable;
            const FailedRead *read =
                (*file)->via == VIA_UNKNOWN ? map_get(&by_name, path_name((*file)->name)) : NULL;
            if (copy)
                add_once(prediction, &counted,
                         (UnreadFile){copy->path, copy->name, cached_file_of(copy)->error});
            else if (read)
                add_once(prediction, &counted, closed_part(prediction, read));
        }
    }
}
