// A file tree in memory: the members of an archive, under names that never reach a disk.
#pragma once

#include "base/map.h"
#include "io/folder.h"
#include "io/source.h"

typedef struct Member {
    const char *path;
    NodeKind kind;                 // NODE_OTHER: removed, which also hides a file on disk
    const char *target;            // of a link
    Source bytes;                  // of a file
    const char *on_disk;           // if set, the file is read from there instead
    const struct Member *original; // of a hard link
    const struct SavedFile *saved; // if set, these facts stand in for the bytes, unless it is text
    Map children;                  // name -> Member
} Member;

typedef struct {
    Member root;
    bool is_overlay;     // what it lacks is looked for on disk
    bool keeps_ld_cache; // no container runtime runs ldconfig in it again
} Tree;

Tree *tree_create(Arena *arena);
// A copy that can be changed while the original stays as it is.
Tree *tree_copy(Arena *arena, const Tree *tree);
// By an absolute path with no links in its folders. NULL if the tree says nothing of it.
const Member *tree_find(const Tree *tree, const char *path);
// Replaces whatever had that name.
Member *tree_add(Arena *arena, Member *folder, const char *name, NodeKind kind);
