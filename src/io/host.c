#include "io/host.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "io/files.h"

enum { MAX_GLOB_FOLDERS = 1024 }; // links to "." would double them with each part of a glob

bool host_has_file(Arena *arena, const Host *host, const char *inner)
{
    const char *outer = host_outer_path(arena, host, inner);
    return outer && outer_is_file(arena, host, outer);
}

bool host_has_folder(Arena *arena, const Host *host, const char *inner)
{
    const char *outer = host_outer_path(arena, host, inner);
    return outer && outer_is_folder(arena, host, outer);
}

Strings host_list(Arena *arena, const Host *host, const char *folder, const char *glob)
{
    SCRATCH(scratch, arena);
    Strings paths = {0};
    Nodes nodes;
    const char *outer = host_outer_path(scratch, host, folder);
    if (!outer || outer_list(scratch, host, outer, &nodes))
        return paths;
    EACH (node, &nodes)
        if (safe_fnmatch(glob, path_name(node->path), FNM_EXTMATCH) == 0)
            PUSH(arena, &paths, path_join(arena, folder, path_name(node->path)));
    return paths;
}

Strings host_glob(Arena *arena, const Host *host, const char *folder, const char *glob)
{
    Strings matches = {0}, parts = str_split(arena, glob, "/");
    PUSH(arena, &matches, folder);
    EACH (part, &parts) {
        Strings parents = {matches.items, MIN(matches.count, MAX_GLOB_FOLDERS), 0};
        matches = (Strings){0};
        EACH (parent, &parents) {
            Strings children = host_list(arena, host, *parent, *part);
            APPEND(arena, &matches, &children);
        }
    }
    return matches;
}

char *host_read_text(Arena *arena, const Host *host, const char *inner, size_t most)
{
    char *text = NULL;
    const char *outer = host_outer_path(arena, host, inner);
    return outer && !outer_read_text(arena, host, outer, most, &text) ? text : NULL;
}
