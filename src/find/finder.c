#include "find/finder.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "io/folder.h"

enum { MAX_GLOB_MATCHES = 4096 };

void finder_pass_over(Finder *finder, const char *path, const char *reason)
{
    if (map_add(finder->arena, &finder->noted, path))
        PUSH(finder->arena, &finder->discovery->passed_over, {path, reason});
}

const Strings *finder_list(Finder *finder, const char *folder)
{
    Arena *arena = finder->arena;
    Strings *names = map_get(&finder->listings, folder);
    if (names)
        return names;
    names = NEW(arena, Strings);
    map_put(arena, &finder->listings, folder, names);
    const char *outer = host_outer_path(arena, finder->host, folder);
    if (!outer || !is_folder(outer))
        return names;
    Nodes nodes;
    const Error *error = folder_list(arena, outer, &nodes);
    if (error) {
        finder_pass_over(finder, folder, str_format(arena, "cannot be listed: %s", error->message));
        return names;
    }
    EACH (node, &nodes) {
        PUSH(arena, names, path_name(node->path));
        if (node->kind == NODE_LINK)
            map_add(arena, &finder->links, path_join(arena, folder, path_name(node->path)));
    }
    return names;
}

const char *finder_resolve(Finder *finder, const char *path)
{
    Arena *arena = finder->arena;
    const char *real = map_get(&finder->real_paths, path);
    if (real)
        return real;
    real = host_real_path(arena, finder->host, path);
    if (real)
        map_put(arena, &finder->real_paths, path, real);
    else if (strings_contain(finder_list(finder, path_folder(arena, path)), path_name(path)))
        finder_pass_over(finder, path, "is a dangling link");
    return real;
}

static void add_matches(Finder *finder, const char *folder, const char *glob, Strings *matches)
{
    Arena *arena = finder->arena;
    if (str_equal(glob, ".")) {
        PUSH(arena, matches, folder);
        return;
    }
    // Comparing the first letter rejects most names far faster than fnmatch() would.
    bool starts_plainly = !strchr("*?[\\", *glob);
    EACH (name, finder_list(finder, folder)) {
        if ((starts_plainly && **name != *glob) || safe_fnmatch(glob, *name, FNM_PERIOD) != 0)
            continue;
        if (matches->count == MAX_GLOB_MATCHES) {
            finder_pass_over(finder, folder,
                             str_format(arena,
                                        "was not searched in full: the limit is %d matches of %s",
                                        MAX_GLOB_MATCHES, glob));
            return;
        }
        const char *path = path_join(arena, folder, *name);
        if (!map_get(&finder->links, path) || finder_resolve(finder, path))
            PUSH(arena, matches, path);
    }
}

static void expand(Finder *finder, const char *base, const char *glob, Strings *found)
{
    Arena *arena = finder->arena;
    Strings steps = str_split(arena, glob, "/"), paths = {&base, 1, 1};
    EACH (step, &steps) {
        Strings next = {0};
        EACH (path, &paths)
            add_matches(finder, *path, *step, &next);
        paths = next;
    }
    APPEND(arena, found, &paths);
}

const Strings *finder_expand(Finder *finder, const char *base, const char *globs)
{
    Arena *arena = finder->arena;
    const char *key = str_format(arena, "%s\n%s", globs, base);
    Strings *found = map_get(&finder->expansions, key);
    if (found)
        return found;
    found = NEW(arena, Strings);
    map_put(arena, &finder->expansions, key, found);
    Strings each = str_split(arena, globs, " ");
    EACH (glob, &each)
        expand(finder, base, *glob, found);
    return found;
}

Strings finder_glob(Finder *finder, const char *glob)
{
    Strings found = {0};
    size_t plain = strcspn(glob, "*?[");
    expand(finder, path_folder(finder->arena, str_slice(finder->arena, glob, plain)),
           (const char *)memrchr(glob, '/', plain) + 1, &found);
    return found;
}
