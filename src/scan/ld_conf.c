// The loader's own settings. /etc/ld.so.conf counts in an image because the container runtime runs
// ldconfig anew.
#include "scan/locate.h"

#include <string.h>

#include "base/path.h"
#include "io/files.h"

enum { MAX_CONF_BYTES = 64 << 10, MAX_CONF_FILES = 256, MAX_FOLDERS = 1024, MAX_GLOBS = 256 };

typedef struct {
    Arena *arena;
    const Host *host;
    Map files_read;
    size_t globs;
    Strings folders;
} Reading;

static void read_conf(Reading *reading, const char *path)
{
    Arena *arena = reading->arena;
    if (reading->files_read.count >= MAX_CONF_FILES || !map_add(arena, &reading->files_read, path))
        return;
    const char *text = host_read_text(arena, reading->host, path, MAX_CONF_BYTES);
    Strings lines = str_split(arena, text ? text : "", "\n");
    EACH (raw, &lines) {
        const char *line = str_trim(arena, str_slice(arena, *raw, strcspn(*raw, "#")));
        if (*line == '/' && reading->folders.count < MAX_FOLDERS)
            strings_add_new(arena, &reading->folders, path_tidy(arena, line));
        Strings words = str_split(arena, line, " \t");
        for (size_t i = 1; i < words.count && str_equal(words.items[0], "include"); i++) {
            const char *glob = words.items[i];
            if (++reading->globs > MAX_GLOBS)
                return;
            Strings files = host_glob(arena, reading->host,
                                      *glob == '/' ? "/" : path_folder(arena, path), glob);
            EACH (file, &files)
                read_conf(reading, *file);
        }
    }
}

Strings configured_library_folders(Arena *arena, const Host *host)
{
    Reading reading = {.arena = arena, .host = host};
    read_conf(&reading, "/etc/ld.so.conf");
    return reading.folders;
}

LdCache host_ld_cache(Arena *arena, const Host *host)
{
    SCRATCH(scratch, arena);
    Source file;
    const char *path = host_outer_path(scratch, host, "/etc/ld.so.cache");
    return path && !outer_open(scratch, scratch, host, path, &file) ? ld_cache_read(arena, file)
                                                                    : (LdCache){0};
}
