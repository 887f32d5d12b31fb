// Listing folders on disk.
#pragma once

#include "base/error.h"

enum { FOLDER_MAX_DEPTH = 128 };

typedef enum { NODE_FILE, NODE_FOLDER, NODE_LINK, NODE_OTHER } NodeKind;

typedef struct {
    const char *path;
    NodeKind kind;
    const Error *error; // set by a walk, on a folder that could not be listed
} Node;

typedef VEC(Node) Nodes;

void nodes_sort(Nodes *nodes);
// Sorted by name, so that results do not depend on the file system.
const Error *folder_list(Arena *arena, const char *path, Nodes *nodes);
// The same, but it may leave out the files whose names lack `name_part`, unless that is NULL.
const Error *folder_list_some(Arena *arena, const char *path, const char *name_part, Nodes *nodes);

// Deletes all that it can of a folder, and allocates in no arena. Links are not followed.
void folder_remove(const char *path);

// These follow links.
bool is_folder(const char *path);
bool is_file(const char *path);
// These also note a failure in base/failed_reads.h. NODE_OTHER, or NULL, if nothing is there.
NodeKind kind_at(Arena *arena, const char *path);
const char *real_path(Arena *arena, const char *path);
// The same text for every name of one file, or NULL if there is no such file.
const char *file_identity(Arena *arena, const char *path);
