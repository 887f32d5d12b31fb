#include "io/files.h"

#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

// One of the two is set, or neither if nothing is there.
typedef struct {
    const Member *member;
    const char *on_disk;
} Place;

static const char *inner_of(const Host *host, const char *outer)
{
    return outer + (host->root ? strlen(host->root) : 0);
}

static Place locate(Arena *arena, const Host *host, const char *outer)
{
    if (!host || !host->tree)
        return (Place){.on_disk = outer};
    const char *real = host_outer_path(arena, host, inner_of(host, outer));
    const Member *member = real ? tree_find(host->tree, inner_of(host, real)) : NULL;
    return (Place){member, member || !host->tree->is_overlay ? NULL : real};
}

const Error *outer_open(Arena *arena, Arena *owner, const Host *host, const char *outer,
                        Source *source)
{
    Place place = locate(owner, host, outer);
    const char *on_disk = place.member ? place.member->on_disk : place.on_disk;
    if (on_disk)
        TRY(source_open(arena, owner, on_disk, source));
    else if (place.member && place.member->saved && !place.member->bytes.memory)
        return error_new(arena, ERROR_UNSUPPORTED, "is known only by its saved facts");
    else if (place.member && place.member->kind == NODE_FILE)
        *source = place.member->bytes;
    else
        return error_from_errno(arena, place.member ? EISDIR : ENOENT);
    *source = source_as_file(owner, *source);
    return NULL;
}

const struct SavedFile *outer_saved(Arena *arena, const Host *host, const char *outer)
{
    if (!host || !host->tree)
        return NULL;
    SCRATCH(scratch, arena);
    const Member *member = locate(scratch, host, outer).member;
    return member ? member->saved : NULL;
}

const Error *outer_read_text(Arena *arena, const Host *host, const char *outer, size_t most,
                             char **text)
{
    SCRATCH(scratch, arena);
    Source file = {0};
    *text = NULL;
    TRY(outer_open(arena, scratch, host, outer, &file));
    return source_load_text(arena, file, most, text);
}

static const Error *list_some(Arena *arena, const Host *host, const char *outer,
                              const char *name_part, Nodes *nodes)
{
    Place place = locate(arena, host, outer);
    if (place.on_disk)
        return folder_list_some(arena, place.on_disk, name_part, nodes);
    *nodes = (Nodes){0};
    if (!place.member || place.member->kind != NODE_FOLDER)
        return error_from_errno(arena, place.member ? ENOTDIR : ENOENT);
    const Map *children = &place.member->children;
    Nodes beneath = {0};
    if (host->tree->is_overlay) // the folder may well be only in the tree
        folder_list(arena, outer, &beneath);
    EACH (node, &beneath)
        if (!map_get(children, path_name(node->path)))
            PUSH(arena, nodes, *node);
    for (size_t i = 0; i < children->capacity; i++) {
        const Member *child = children->slots[i].value;
        if (child && child->kind != NODE_OTHER)
            PUSH(arena, nodes, {path_join(arena, outer, path_name(child->path)), child->kind});
    }
    nodes_sort(nodes);
    return NULL;
}

const Error *outer_list(Arena *arena, const Host *host, const char *outer, Nodes *nodes)
{
    return list_some(arena, host, outer, NULL, nodes);
}

static bool is_skipped(WalkFilter filter, const char *folder)
{
    return filter.skipped && safe_fnmatch(filter.skipped, path_name(folder), FNM_EXTMATCH) == 0;
}

static const Error *walk(Arena *arena, const Host *host, const char *path, WalkFilter filter,
                         int depth, Nodes *nodes)
{
    if (depth > FOLDER_MAX_DEPTH)
        return error_new(arena, ERROR_LIMIT, "lies more than %d folders deep", FOLDER_MAX_DEPTH);
    Nodes children;
    TRY(list_some(arena, host, path, filter.name_part, &children));
    EACH (child, &children) {
        if (child->kind == NODE_FOLDER && !is_skipped(filter, child->path))
            child->error = walk(arena, host, child->path, filter, depth + 1, nodes);
        if (child->kind != NODE_FOLDER || child->error)
            PUSH(arena, nodes, *child);
    }
    return NULL;
}

const Error *outer_walk(Arena *arena, const Host *host, const char *outer, WalkFilter filter,
                        Nodes *nodes)
{
    *nodes = (Nodes){0};
    return walk(arena, host, outer, filter, 0, nodes);
}

bool outer_is_file(Arena *arena, const Host *host, const char *outer)
{
    Place place = locate(arena, host, outer);
    return place.on_disk ? kind_at(arena, place.on_disk) == NODE_FILE
                         : place.member && place.member->kind == NODE_FILE;
}

bool outer_is_folder(Arena *arena, const Host *host, const char *outer)
{
    Place place = locate(arena, host, outer);
    return place.on_disk ? kind_at(arena, place.on_disk) == NODE_FOLDER
                         : place.member && place.member->kind == NODE_FOLDER;
}

const char *outer_identity(Arena *arena, const Host *host, const char *outer)
{
    Place place = locate(arena, host, outer);
    if (!place.member)
        return place.on_disk ? file_identity(arena, place.on_disk) : NULL;
    return str_address(arena, (place.member->original ? place.member->original : place.member));
}

const char *outer_real_path(Arena *arena, const Host *host, const char *outer)
{
    return host && host->tree ? host_outer_path(arena, host, inner_of(host, outer))
                              : real_path(arena, outer);
}
