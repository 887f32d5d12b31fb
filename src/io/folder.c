#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/failed_reads.h"
#include "base/path.h"

static void close_folder(void *folder)
{
    closedir(folder);
}

static NodeKind kind_of(Arena *arena, const struct dirent *entry, const char *path)
{
    unsigned type = entry->d_type;
    struct stat status;
    if (type == DT_UNKNOWN && lstat(path, &status) == 0) // some file systems do not say
        type = IFTODT(status.st_mode);
    else if (type == DT_UNKNOWN)
        failed_reads_note(arena, path, errno);
    if (type == DT_REG)
        return NODE_FILE;
    if (type == DT_DIR)
        return NODE_FOLDER;
    return type == DT_LNK ? NODE_LINK : NODE_OTHER;
}

static int compare_nodes(const void *a, const void *b)
{
    return strcmp(((const Node *)a)->path, ((const Node *)b)->path);
}

void nodes_sort(Nodes *nodes)
{
    SORT(nodes, compare_nodes);
}

const Error *folder_list(Arena *arena, const char *path, Nodes *nodes)
{
    return folder_list_some(arena, path, NULL, nodes);
}

const Error *folder_list_some(Arena *arena, const char *path, const char *name_part, Nodes *nodes)
{
    SCRATCH(scratch, arena);
    *nodes = (Nodes){0};
    DIR *folder = opendir(path);
    if (!folder)
        return failed_read(arena, path);
    arena_defer(scratch, close_folder, folder);
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry)
            break;
        if (str_equal(entry->d_name, ".") || str_equal(entry->d_name, ".."))
            continue;
        if (name_part && entry->d_type == DT_REG && !strstr(entry->d_name, name_part))
            continue;
        const char *child = path_join(arena, path, entry->d_name);
        PUSH(arena, nodes, {.path = child, .kind = kind_of(arena, entry, child)});
    }
    if (errno)
        return failed_read(arena, path);
    nodes_sort(nodes);
    return NULL;
}

bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool look_at(Arena *arena, const char *path, struct stat *status)
{
    bool is_there = stat(path, status) == 0;
    failed_reads_note(arena, path, is_there ? 0 : errno);
    return is_there;
}

NodeKind kind_at(Arena *arena, const char *path)
{
    struct stat status;
    if (!look_at(arena, path, &status))
        return NODE_OTHER;
    return S_ISREG(status.st_mode) ? NODE_FILE : S_ISDIR(status.st_mode) ? NODE_FOLDER : NODE_OTHER;
}

const char *real_path(Arena *arena, const char *path)
{
    char buffer[PATH_MAX];
    const char *real = realpath(path, buffer);
    failed_reads_note(arena, path, real ? 0 : errno);
    return str_copy(arena, real);
}

const char *file_identity(Arena *arena, const char *path)
{
    struct stat status;
    if (!look_at(arena, path, &status))
        return NULL;
    return str_format(arena, "%jx:%jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static int remove_node(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_node, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS); // NOLINT(concurrency-*)
}
