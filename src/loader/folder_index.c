// Remembers what the loader's folders hold, so that a search costs the same however many there are.
#include "loader/search.h"

#include <string.h>

#include "base/path.h"

enum { MOST_TRIED_ONE_BY_ONE = 16 }; // listing so few folders would cost more

const Strings *capability_folders(FolderIndex *index, const char *folder)
{
    Arena *arena = index->arena;
    Strings *levels = map_get(&index->levels, folder);
    if (!levels) {
        levels = NEW(arena, Strings);
        if (index->cpu == CPU_X86_64) // glibc has no levels for aarch64
            *levels = files_list(arena, index->files, path_join(arena, folder, "glibc-hwcaps"),
                                 "x86-64-v[234]");
        map_put(arena, &index->levels, str_copy(arena, folder), levels);
    }
    return levels;
}

// Records `folder` as a holder of each file name in `listed`. False if `listed` shows no files.
static bool add_names(FolderIndex *index, Map *holders, const char *folder, const char *listed)
{
    Arena *arena = index->arena;
    SCRATCH(scratch, arena);
    Strings paths = files_list(scratch, index->files, listed, "*");
    EACH (path, &paths) {
        if (!map_get(holders, path_name(*path)))
            map_put(arena, holders, str_copy(arena, path_name(*path)), NEW(arena, Strings));
        Strings *folders = map_get(holders, path_name(*path));
        PUSH(arena, folders, folder);
    }
    return paths.count;
}

// Empty if a folder may hold what a listing does not show: one named by $ORIGIN, or one that may
// be searched and not read.
static Map holders_of_names(FolderIndex *index, const Strings *folders)
{
    Map holders = {0};
    EACH (folder, folders) {
        if (strchr(*folder, '$') || (!add_names(index, &holders, *folder, *folder) &&
                                     files_has_folder(index->arena, index->files, *folder)))
            return (Map){0};
        const Strings *levels = capability_folders(index, *folder);
        EACH (level, levels)
            add_names(index, &holders, *folder, *level);
    }
    return holders;
}

Strings folders_to_try(FolderIndex *index, const Strings *folders, const char *name)
{
    if (folders->count <= MOST_TRIED_ONE_BY_ONE)
        return *folders;
    SCRATCH(scratch, index->arena);
    const char *key = str_format(scratch, "%p %zu", (const void *)folders->items, folders->count);
    Map *holders = map_get(&index->indexes, key);
    if (!holders) {
        holders = NEW(index->arena, Map);
        *holders = holders_of_names(index, folders);
        map_put(index->arena, &index->indexes, str_copy(index->arena, key), holders);
    }
    const Strings *holding = holders->count ? map_get(holders, name) : folders;
    return holding ? *holding : (Strings){0};
}
