#include "base/path.h"

#include <string.h>

#include "base/text.h"

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_stem(Arena *arena, const char *path)
{
    const char *name = path_name(path);
    return str_slice(arena, name, strcspn(name, "."));
}

const char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : str_slice(arena, path, (size_t)(slash - path));
}

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    char *path = arena_buffer(arena, strlen(folder) + strlen(name) + 2),
         *end = stpcpy(path, folder);
    stpcpy(stpcpy(end, str_ends(folder, "/") ? "" : "/"), name);
    return path;
}

bool path_is_within(const char *folder, const char *path)
{
    return str_equal(folder, path) || path_below(folder, path);
}

const char *path_below(const char *folder, const char *path)
{
    if (!str_starts(path, folder))
        return NULL;
    const char *rest = path + strlen(folder);
    if (str_ends(folder, "/"))
        return *rest ? rest : NULL; // "/" is not below itself, or a walk upwards would never end
    return *rest == '/' ? rest + 1 : NULL;
}

static const char *rebuild(Arena *arena, const char *path, bool collapse)
{
    SCRATCH(scratch, arena);
    Strings parts = str_split(scratch, path, "/");
    size_t kept = 0;
    EACH (part, &parts) {
        if (collapse && str_equal(*part, "..") && kept && !str_equal(parts.items[kept - 1], ".."))
            kept--;
        else if (!str_equal(*part, "."))
            parts.items[kept++] = *part;
    }
    parts.count = kept;
    const char *start = path[0] == '/' ? "/" : kept ? "" : ".";
    return str_format(arena, "%s%s", start, str_join(scratch, &parts, "/"));
}

const char *path_tidy(Arena *arena, const char *path)
{
    return rebuild(arena, path, false);
}

const char *path_collapse(Arena *arena, const char *path)
{
    return rebuild(arena, path, true);
}
