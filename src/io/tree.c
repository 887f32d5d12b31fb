#include "io/tree.h"

#include <limits.h>
#include <string.h>

#include "base/path.h"

Tree *tree_create(Arena *arena)
{
    Tree *tree = NEW(arena, Tree);
    tree->root = (Member){.path = "/", .kind = NODE_FOLDER};
    return tree;
}

Tree *tree_copy(Arena *arena, const Tree *tree)
{
    SCRATCH(scratch, arena);
    Tree *copy = arena_copy(arena, tree, sizeof *tree);
    VEC(Member *) folders = {0};
    PUSH(scratch, &folders, &copy->root);
    for (size_t i = 0; i < folders.count; i++) {
        Map *children = &folders.items[i]->children;
        children->slots = arena_copy(arena, children->slots, children->capacity * sizeof(MapSlot));
        for (MapSlot *slot = children->slots; slot < children->slots + children->capacity; slot++) {
            const Member *child = slot->value;
            if (!child || child->kind != NODE_FOLDER) // files are replaced, never changed
                continue;
            slot->value = arena_copy(arena, child, sizeof *child);
            PUSH(scratch, &folders, slot->value);
        }
    }
    return copy;
}

const Member *tree_find(const Tree *tree, const char *path)
{
    const Member *member = &tree->root;
    while (member && *(path += strspn(path, "/"))) {
        char name[NAME_MAX + 1];
        size_t length = strcspn(path, "/");
        if (length > NAME_MAX)
            return NULL;
        *(char *)mempcpy(name, path, length) = '\0';
        member = map_get(&member->children, name);
        path += length;
    }
    return member;
}

Member *tree_add(Arena *arena, Member *folder, const char *name, NodeKind kind)
{
    Member *member = NEW(arena, Member);
    *member = (Member){.path = path_join(arena, folder->path, name), .kind = kind};
    map_put(arena, &folder->children, path_name(member->path), member);
    return member;
}
