#include "scan/lookup.h"

#include "base/path.h"
#include "io/files.h"
#include "scan/locate.h"

const char *files_variable(const FileCache *files, const char *name)
{
    return host_variable(files->host, name);
}

bool files_variable_is_set(const FileCache *files, const char *name)
{
    const char *value = name ? host_variable(files->host, name) : NULL;
    return value && *value;
}

bool files_has_file(Arena *arena, const FileCache *files, const char *path)
{
    return host_has_file(arena, files->host, path);
}

bool files_has_folder(Arena *arena, const FileCache *files, const char *path)
{
    return host_has_folder(arena, files->host, path);
}

Strings files_list(Arena *arena, const FileCache *files, const char *folder, const char *glob)
{
    return host_list(arena, files->host, folder, glob);
}

Strings files_glob(Arena *arena, const FileCache *files, const char *folder, const char *glob)
{
    return host_glob(arena, files->host, folder, glob);
}

const char *files_real_path(Arena *arena, const FileCache *files, const char *path)
{
    return host_real_path(arena, files->host, path);
}

Strings files_under_root(Arena *arena, const FileCache *files)
{
    const Host *host = files->host;
    Nodes nodes = {0};
    Strings paths = {0};
    if (host->root)
        outer_walk(arena, host, host->root, (WalkFilter){"proc"}, &nodes);
    EACH (node, &nodes)
        PUSH(arena, &paths, node->path + strlen(host->root));
    return paths;
}

const char *files_preload_list(Arena *arena, const FileCache *files)
{
    enum { MAX_BYTES = 64 * 1024 };
    return host_read_text(arena, files->host, "/etc/ld.so.preload", MAX_BYTES);
}

// The cache that ldconfig would write. The container runtime runs ldconfig after adding the driver.
static LdCache configured_libraries(FileCache *files)
{
    Arena *arena = files->arena;
    LdCache cache = {0};
    Strings folders = configured_library_folders(arena, files->host);
    EACH (folder, &folders) {
        Strings paths = host_list(arena, files->host, *folder, "@(lib|ld-)*.so*");
        EACH (path, &paths) {
            const CachedFile *file = file_cache_get(files, *path);
            PUSH(arena, &cache, {path_name(*path), *path, file ? file->binary.cpu : CPU_NONE});
        }
    }
    return cache;
}

Map files_library_cache(FileCache *files, Cpu cpu)
{
    const Tree *tree = files->host->tree;
    LdCache cache = tree && !tree->is_overlay && !tree->keeps_ld_cache
                        ? configured_libraries(files)
                        : host_ld_cache(files->arena, files->host);
    Map paths = {0};
    EACH (entry, &cache)
        if (entry->cpu == cpu && !map_get(&paths, entry->name))
            map_put(files->arena, &paths, entry->name, entry->path);
    return paths;
}
