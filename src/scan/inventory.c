#include "scan/inventory.h"

#include <fnmatch.h>

#include "base/map.h"
#include "base/path.h"
#include "io/folder.h"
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
        return named_like_a_binary(binary->path) || named_like_a_foreign_binary(binary->path);
    bool began_like_a_binary = error->code != ERROR_UNKNOWN_KIND && binary->size > 8;
    return began_like_a_binary || named_like_a_binary(binary->path) ||
           (error->code == ERROR_UNREADABLE && is_file(binary->path));
}

static void add_file(Arena *arena, const char *path, Inventory *inventory)
{
    Binary *binary = NEW(arena, Binary);
    binary->path = path;
    binary->name = path_below(inventory->input, path);
    const Error *error = binary_read(arena, named_like_a_binary(path), binary);
    if (error) {
        if (is_worth_reporting(binary, error))
            PUSH(arena, &inventory->unread,
                 {path, binary->name, error, !file_identity(arena, path)});
        return;
    }
    PUSH(arena, &inventory->binaries, binary);
    if (binary_uses_gpu(binary))
        PUSH(arena, &inventory->entry_points, {binary, variant_group_of(arena, binary)});
}

static const Error *read_folder(Arena *arena, const char *path, Inventory *inventory)
{
    Nodes nodes;
    Map seen = {0};
    TRY(folder_walk(arena, path, &nodes));
    // Files before links, so that a library is listed once and under its own name.
    for (int links = 0; links <= 1; links++) {
        EACH (node, &nodes) {
            if ((node->kind == NODE_LINK) != links)
                continue;
            const char *identity = file_identity(arena, node->path);
            if (node->error)
                PUSH(arena, &inventory->unread,
                     {node->path, path_below(path, node->path), node->error, false});
            else if ((!identity || map_add(arena, &seen, identity)) &&
                     !(links && is_folder(node->path)))
                add_file(arena, node->path, inventory);
        }
    }
    return NULL;
}

const Error *inventory_read(Arena *arena, const char *path, Inventory *inventory)
{
    *inventory = (Inventory){.input = path, .is_folder = is_folder(path)};
    if (inventory->is_folder)
        return error_about(arena, path, read_folder(arena, path, inventory));
    Binary *binary = NEW(arena, Binary);
    binary->path = binary->name = path;
    TRY(error_about(arena, path, binary_read(arena, true, binary)));
    PUSH(arena, &inventory->binaries, binary);
    PUSH(arena, &inventory->entry_points, {.binary = binary});
    return NULL;
}
