// Opens and lists by outer path, whether the file is on disk or in the host's tree.
// A NULL host means the disk. Links are followed, as by the functions that these stand for.
#pragma once

#include "io/host_paths.h"

// As source_open(), for one thread to read.
const Error *outer_open(Arena *arena, Arena *owner, const Host *host, const char *outer,
                        Source *source);
// The facts that stand in for a file; NULL if there are none, and its bytes must be read.
const struct SavedFile *outer_saved(Arena *arena, const Host *host, const char *outer);
// As source_load_text().
const Error *outer_read_text(Arena *arena, const Host *host, const char *outer, size_t most,
                             char **text);
// As folder_list().
const Error *outer_list(Arena *arena, const Host *host, const char *outer, Nodes *nodes);

// Either may be NULL.
typedef struct {
    const char *skipped;   // a glob for the names of folders to leave out
    const char *name_part; // files whose names lack it may be left out too
} WalkFilter;

// Everything below `outer` but the folders that could be listed. Links are not followed.
const Error *outer_walk(Arena *arena, const Host *host, const char *outer, WalkFilter filter,
                        Nodes *nodes);
bool outer_is_file(Arena *arena, const Host *host, const char *outer);
bool outer_is_folder(Arena *arena, const Host *host, const char *outer);
// As file_identity().
const char *outer_identity(Arena *arena, const Host *host, const char *outer);
// With no links in it. NULL if nothing is there.
const char *outer_real_path(Arena *arena, const Host *host, const char *outer);

// The host that a Binary must keep in order to be opened again; NULL for a file on disk.
static inline const Host *host_if_needed(const Host *host)
{
    return host->tree ? host : NULL;
}
