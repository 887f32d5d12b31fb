#include "archive/place.h"

#include <string.h>

#include "base/path.h"

#define WHITEOUT ".wh."
#define OPAQUE_WHITEOUT ".wh..wh..opq"

// Creates any missing folders, and follows the tree's own links, since a layer may write through
// /lib.
static Member *folder_at(Arena *arena, Arena *scratch, Tree *tree, const char *path)
{
    Member *folder = &tree->root;
    Strings names = str_split(scratch, path, "/");
    EACH (name, &names) {
        Member *child = map_get(&folder->children, *name);
        if (child && child->kind == NODE_LINK) {
            const char *real = host_real_path(scratch, &(Host){.tree = tree}, child->path);
            child = real ? (Member *)tree_find(tree, real) : NULL;
        }
        folder = child && child->kind == NODE_FOLDER ? child
                                                     : tree_add(arena, folder, *name, NODE_FOLDER);
    }
    return folder;
}

static const char *confine(Arena *arena, const char *folder, const char *name)
{
    const char *path = path_collapse(arena, path_join(arena, "/", name));
    while (str_starts(path, "/../") || str_equal(path, "/.."))
        path += strlen("/..");
    return path_tidy(arena, path_join(arena, folder, path));
}

static void link_hard(Arena *scratch, Tree *tree, const char *path, Member *member)
{
    const char *real = host_real_folder(scratch, &(Host){.tree = tree}, path);
    const Member *other = tree_find(tree, real);
    if (!other || other->kind == NODE_FOLDER || other == member) {
        member->kind = NODE_OTHER;
        return;
    }
    *member = (Member){member->path,
                       other->kind,
                       other->target,
                       other->bytes,
                       .original = other->original ? other->original : other,
                       .saved = other->saved};
}

void place_member(Arena *arena, Tree *tree, const char *folder, const char *name,
                  const Listed *item)
{
    SCRATCH(scratch, arena);
    const char *path = confine(scratch, folder, name);
    if (item->kind == NODE_FOLDER || str_equal(path, folder)) {
        Member *parent = folder_at(arena, scratch, tree, path_folder(scratch, path));
        const Member *there = map_get(&parent->children, path_name(path));
        if (*path_name(path) && (!there || there->kind != NODE_FOLDER))
            tree_add(arena, parent, path_name(path), NODE_FOLDER);
        return;
    }
    Member *member = tree_add(arena, folder_at(arena, scratch, tree, path_folder(scratch, path)),
                              path_name(path), item->kind);
    member->bytes = item->bytes;
    member->saved = item->saved;
    member->on_disk = item->kind == NODE_FILE ? item->on_disk : NULL;
    if (item->kind == NODE_LINK && (!item->target || !*item->target))
        member->kind = NODE_OTHER;
    else if (item->kind == NODE_LINK)
        member->target = *item->target == '/' ? confine(arena, folder, item->target) : item->target;
    else if (item->target)
        link_hard(scratch, tree, confine(scratch, folder, item->target), member);
}

void place_all(Arena *arena, Tree *tree, const char *folder, const Listing *listing)
{
    place_member(arena, tree, folder, "", &(Listed){.kind = NODE_FOLDER});
    EACH (item, listing)
        place_member(arena, tree, folder, item->name, item);
}

void place_removal(Arena *arena, Tree *tree, const char *path)
{
    place_member(arena, tree, "/", path, &(Listed){.kind = NODE_OTHER});
}

void place_layer(Arena *arena, Tree *tree, const Listing *listing)
{
    EACH (item, listing) {
        const char *name = path_name(item->name);
        if (!str_starts(name, WHITEOUT))
            continue;
        SCRATCH(scratch, arena);
        Member *folder = folder_at(arena, scratch, tree,
                                   confine(scratch, "/", path_folder(scratch, item->name)));
        if (str_equal(name, OPAQUE_WHITEOUT))
            folder->children = (Map){0};
        else
            tree_add(arena, folder, name + strlen(WHITEOUT), NODE_OTHER);
    }
    EACH (item, listing)
        if (!str_starts(path_name(item->name), WHITEOUT))
            place_member(arena, tree, "/", item->name, item);
}
