// The packages, archives and images that lie in a plain folder.
#include <string.h>

#include "base/path.h"
#include "io/files.h"
#include "world/prediction.h"

// Two wheels of one package have the same members, so each name gets its wheel's name in front.
static void name_within(Arena *arena, const char *package, const Binary *binary, Map *renamed)
{
    if (binary && map_add(arena, renamed, str_address(arena, binary)))
        ((Binary *)binary)->name = path_join(arena, package, binary->name);
}

static void add_package(Arena *arena, const char *name, const Inventory *part, Inventory *whole)
{
    Map renamed = {0};
    EACH (binary, &part->binaries) {
        name_within(arena, name, *binary, &renamed);
        PUSH(arena, &whole->binaries, *binary);
    }
    EACH (entry, &part->entry_points) {
        name_within(arena, name, entry->request->binary, &renamed);
        EACH (file, &entry->loaded)
            name_within(arena, name, (*file)->binary, &renamed);
    }
    EACH (file, &part->unread)
        file->name = path_join(arena, name, file->name);
    inventory_absorb(arena, whole, part);
}

static void drop_from_unread(Arena *arena, Inventory *inventory)
{
    Map packed = {0};
    EACH (file, &inventory->packed)
        map_add(arena, &packed, file->path);
    KEEP_IF(file, &inventory->unread, !map_get(&packed, file->path));
}

// The reader's error without its leading path, since the finding names the file.
static const Error *why_unread(Arena *arena, const UnreadFile *file, const Error *error)
{
    if (file->is_unsaved)
        return error_new(arena, ERROR_LIMIT, "was not read when these facts were saved");
    if (error->code == ERROR_UNKNOWN_KIND)
        return error_new(arena, ERROR_DAMAGED, "is not a zip file, as a package must be");
    const char *start = str_format(arena, "%s: ", file->path);
    size_t skipped = str_starts(error->message, start) ? strlen(start) : 0;
    return error_new(arena, error->code, "%s", error->message + skipped);
}

void add_packed_files(Arena *arena, Arena *spool_owner, const ScanOptions *options,
                      Inventory *inventory)
{
    drop_from_unread(arena, inventory);
    Map seen = {0};
    EACH (file, &inventory->packed) {
        if (!map_add(arena, &seen, file->path))
            continue;
        if (file->is_package) {
            Inventory part;
            World world;
            const Error *error = world_open(arena, spool_owner, &inventory->world->host, file->path,
                                            CPU_NONE, &world);
            error = error ? error : world_predict(arena, options, &world, &part);
            if (!error) {
                add_packed_files(arena, spool_owner, options,
                                 &part); // a saved folder may hold more
                add_package(arena, file->name, &part, inventory);
                continue;
            }
            *file =
                (UnreadFile){file->path, file->name,
                             .is_unsaved = outer_saved(arena, &inventory->world->host, file->path)};
            file->error = why_unread(arena, file, error);
        }
        PUSH(arena, &inventory->unread, *file);
    }
}
