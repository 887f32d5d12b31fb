#include "scan/inventory.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "io/folder.h"
#include "io/workers.h"
#include "scan/binary.h"
#include "scan/variants.h"

static bool named_like_a_binary(const char *path)
{
    return fnmatch("*.@(so|so.+([0-9.])|a|o|cubin|ptx|fatbin)", path_name(path),
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool named_like_a_foreign_binary(const char *path)
{
    return fnmatch("*.@(dll|exe|pyd|dylib|whl|conda)", path_name(path),
                   FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

// Most files in a folder are not binaries, and nothing is wrong with them.
static bool is_worth_reporting(const Binary *binary, const Error *error)
{
    if (error->code == ERROR_NOT_A_BINARY)
        return false;
    if (error->code == ERROR_UNSUPPORTED)
        return named_like_a_binary(binary->name) || named_like_a_foreign_binary(binary->name);
    bool began_like_a_binary = error->code != ERROR_UNKNOWN_KIND && binary->size > 8;
    return began_like_a_binary || named_like_a_binary(binary->name) ||
           (error->code == ERROR_UNREADABLE && is_file(binary->path));
}

// One file of a folder, as a worker reads it.
typedef struct {
    const char *path, *name;
    bool is_dangling_link;
    Binary *binary;
    const Error *error; // set only if it is worth reporting
} Slot;

typedef VEC(Slot) Slots;

static void read_slot(Arena *arena, void *slots, size_t index)
{
    Slot *slot = &((Slot *)slots)[index];
    if (slot->error)
        return;
    Binary binary = {.path = slot->path, .name = slot->name};
    const Error *error = slot->is_dangling_link
                             ? error_from_errno(arena, ENOENT)
                             : binary_read(arena, named_like_a_binary(slot->name), &binary);
    if (!error)
        slot->binary = arena_copy(arena, &binary, sizeof binary);
    else if (is_worth_reporting(&binary, error))
        slot->error = error;
}

// Files before links, so that a library is listed once and under its own name.
static Slots slots_of(Arena *arena, const Host *host, const char *folder, const Nodes *nodes)
{
    Slots slots = {0};
    Map seen = {0};
    for (int links = 0; links <= 1; links++) {
        EACH (node, nodes) {
            if ((node->kind == NODE_LINK) != links)
                continue;
            const char *path = links && host->root
                                   ? host_outer_path(arena, host, node->path + strlen(host->root))
                                   : node->path;
            const char *identity = path ? file_identity(arena, path) : NULL;
            if (!identity || (map_add(arena, &seen, identity) && !(links && is_folder(path))))
                PUSH(arena, &slots,
                     {path ? path : node->path, path_below(folder, node->path), links && !identity,
                      NULL, node->error});
        }
    }
    return slots;
}

static const Error *read_folder(Arena *arena, const Host *host, const char *folder,
                                Inventory *inventory)
{
    Nodes nodes;
    TRY(folder_walk(arena, folder, NULL, &nodes));
    Slots slots = slots_of(arena, host, folder, &nodes);
    run_jobs(arena, host, read_slot, slots.items, slots.count);
    EACH (slot, &slots) {
        if (slot->error)
            PUSH(arena, &inventory->unread,
                 {slot->path, slot->name, slot->error, slot->is_dangling_link, false});
        if (slot->binary)
            PUSH(arena, &inventory->binaries, slot->binary);
        if (slot->binary && binary_uses_gpu(slot->binary))
            PUSH(arena, &inventory->entry_points,
                 {slot->binary, .uses_gpu = true, variant_group_of(arena, slot->binary)});
    }
    return NULL;
}

const Error *inventory_read(Arena *arena, const Host *host, const char *path, Inventory *inventory)
{
    const char *outer =
        host->root ? host_outer_path(arena, host, host_inner_path(arena, host, path)) : path;
    if (!outer)
        return error_about(arena, path, error_from_errno(arena, ENOENT));
    *inventory = (Inventory){.input = path, .is_folder = is_folder(outer)};
    if (inventory->is_folder)
        return error_about(arena, path, read_folder(arena, host, outer, inventory));
    Binary *binary = NEW(arena, Binary);
    *binary = (Binary){.path = outer, .name = path};
    TRY(error_about(arena, path, binary_read(arena, true, binary)));
    PUSH(arena, &inventory->binaries, binary);
    PUSH(arena, &inventory->entry_points, {binary, .uses_gpu = binary_uses_gpu(binary)});
    return NULL;
}
