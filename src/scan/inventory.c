#include "scan/inventory.h"

#include <errno.h>
#include <string.h>

#include "archive/archive.h"
#include "archive/image_store.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"
#include "facts/read.h"
#include "io/files.h"
#include "io/workers.h"
#include "scan/origin.h"

static bool named_like_a_binary(const char *path)
{
    return glob_matches("*.@(so|so.+([0-9.])|a|o|cubin|ptx|fatbin|hsaco|hipfb|dll|pyd)",
                        path_name(path));
}

static bool named_like_a_foreign_binary(const char *path)
{
    return glob_matches("*.@(exe|dylib|whl|conda)", path_name(path));
}

// Most files in a folder are not binaries, so an error matters only for a file that looks like one.
static bool is_worth_reporting(Arena *arena, const Binary *binary, const Error *error)
{
    if (error->code == ERROR_NOT_A_BINARY)
        return false;
    if (error->code == ERROR_UNSUPPORTED)
        return named_like_a_binary(binary->name) || named_like_a_foreign_binary(binary->name);
    bool began_like_a_binary = error->code != ERROR_UNKNOWN_KIND && binary->size > 8;
    return began_like_a_binary || named_like_a_binary(binary->name) ||
           (error->code == ERROR_UNREADABLE && outer_is_file(arena, host_of(binary), binary->path));
}

// One file of a folder, as a worker reads it.
typedef struct {
    const char *path, *name;
    bool is_dangling_link;
    Binary *binary;
    const Error *error; // set only if it is worth reporting
    const Host *host;
    bool is_folder, is_packed, is_image, is_facts;
} Slot;

typedef VEC(Slot) Slots;

static bool named_like_an_archive(const char *path)
{
    return glob_matches("*.@(whl|conda|zip|deb|rpm|sif|tar|tar.*|tgz|tbz2|txz)", path_name(path));
}

static bool is_image_file(Arena *arena, Source file)
{
    (void)arena;
    return is_file_system_image(file);
}

static bool begins_as(Arena *arena, const Slot *slot, bool is_of_kind(Arena *, Source))
{
    SCRATCH(scratch, arena);
    Source file;
    return !outer_open(scratch, scratch, slot->host, slot->path, &file) &&
           is_of_kind(scratch, file);
}

// Recognises archives, images and facts files. `error` is why the file is not a binary. An image
// folder is recognised by its marker file.
static void note_packed(Arena *arena, Slot *slot, const Error *error)
{
    const char *name = path_name(slot->path), *folder = path_folder(arena, slot->path);
    if ((str_equal(name, "oci-layout") || str_equal(name, "manifest.json")) &&
        is_image_folder(arena, &(Host){0}, folder)) {
        slot->path = folder;
        slot->name = path_folder(arena, slot->name);
        slot->is_packed = slot->is_image = true;
        return;
    }
    bool has_archive_name = named_like_an_archive(name);
    slot->is_image = (has_archive_name || error->code == ERROR_UNSUPPORTED) &&
                     begins_as(arena, slot, is_image_file);
    const SavedFile *saved = outer_saved(arena, slot->host, slot->path);
    slot->is_facts = saved ? saved->package != NULL
                           : (str_ends(name, ".json") || str_ends(name, ".json.gz")) &&
                                 begins_as(arena, slot, is_facts_file);
    slot->is_packed = slot->is_image || has_archive_name || slot->is_facts;
}

static void read_slot(Arena *arena, void *slots, size_t index)
{
    Slot *slot = &((Slot *)slots)[index];
    if (slot->error)
        return;
    Binary binary = {.path = slot->path,
                     .origin = origin_of_file(arena, slot->host, slot->path),
                     .name = slot->name};
    const Error *error =
        slot->is_dangling_link
            ? error_from_errno(arena, ENOENT)
            : reader_of(&binary)->read_binary(arena, named_like_a_binary(slot->name), &binary);
    if (!error)
        slot->binary = arena_copy(arena, &binary, sizeof binary);
    else if (is_worth_reporting(arena, &binary, error))
        slot->error = error;
    if (error && error->code != ERROR_UNREADABLE && (!slot->host || slot->host->tree->is_overlay))
        note_packed(arena, slot, error);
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
            const char *identity = path ? outer_identity(arena, host, path) : NULL;
            if (!identity ||
                (map_add(arena, &seen, identity) && !(links && outer_is_folder(arena, host, path))))
                PUSH(arena, &slots,
                     {path ? path : node->path, path_below(folder, node->path), links && !identity,
                      NULL, node->error, host_if_needed(host), node->kind == NODE_FOLDER});
        }
    }
    return slots;
}

static bool is_skipped(Arena *arena, const Map *skipped, const char *path)
{
    SCRATCH(scratch, arena);
    while (strlen(path) > 1 && !map_get(skipped, path))
        path = path_folder(scratch, path);
    return strlen(path) > 1;
}

static void read_nodes(Arena *arena, const Host *host, const char *folder, const Nodes *nodes,
                       Inventory *inventory)
{
    Slots slots = slots_of(arena, host, folder, nodes);
    run_jobs(arena, host, read_slot, slots.items, slots.count);
    EACH (slot, &slots) {
        if (slot->is_packed)
            PUSH(arena, &inventory->packed,
                 {slot->path, slot->name,
                  error_new(arena, ERROR_UNSUPPORTED,
                            "is an %s, which is opened only when it is named itself",
                            slot->is_image ? "image" : "archive"),
                  .is_packed = true, .is_image = slot->is_image,
                  .is_package = slot->is_facts || glob_matches("*.@(whl|conda)", slot->name)});
        if (slot->error)
            PUSH(arena, &inventory->unread,
                 {slot->path, slot->name, slot->error, slot->is_dangling_link,
                  .is_folder = slot->is_folder});
        if (slot->binary)
            PUSH(arena, &inventory->binaries, slot->binary);
    }
}

static const Error *read_folder(Arena *arena, const Host *host, const char *folder,
                                const Map *skipped, Inventory *inventory)
{
    Nodes nodes;
    TRY(outer_walk(arena, host, folder, (WalkFilter){0}, &nodes));
    if (skipped && skipped->count)
        KEEP_IF(node, &nodes, !is_skipped(arena, skipped, node->path));
    read_nodes(arena, host, folder, &nodes, inventory);
    return NULL;
}

void inventory_read_data_files(Arena *arena, const Host *host, const char *folder,
                               Inventory *inventory)
{
    const char *outer = host_outer_path(arena, host, folder);
    Nodes nodes;
    if (!outer || !outer_is_folder(arena, host, outer) ||
        outer_walk(arena, host, outer, (WalkFilter){"__pycache__"}, &nodes))
        return;
    KEEP_IF(node, &nodes, named_like_a_binary(node->path) && !strstr(path_name(node->path), ".so"));
    read_nodes(arena, host, path_folder(arena, outer), &nodes, inventory);
}

const Error *inventory_read_at(Arena *arena, const Host *host, const char *top, const Map *skipped,
                               Inventory *inventory)
{
    const char *path = inventory->input;
    const char *outer = host->root || host->tree ? host_outer_path(arena, host, top) : path;
    if (!outer)
        return error_about(arena, path, error_from_errno(arena, ENOENT));
    inventory->is_folder = outer_is_folder(arena, host, outer);
    inventory->host = host_if_needed(host);
    inventory->top = outer;
    if (inventory->is_folder)
        return error_about(arena, path, read_folder(arena, host, outer, skipped, inventory));
    Binary *binary = NEW(arena, Binary);
    *binary = (Binary){.path = outer, .origin = origin_of_file(arena, host, outer), .name = path};
    TRY(error_about(arena, path, reader_of(binary)->read_binary(arena, true, binary)));
    PUSH(arena, &inventory->binaries, binary);
    return NULL;
}

char *inventory_text(Arena *arena, const Inventory *inventory, const char *glob, size_t most)
{
    const Host *host = inventory->host ? inventory->host : &(Host){0};
    Strings matches = host_glob(arena, host, inventory->top, glob);
    return matches.count ? host_read_text(arena, host, matches.items[0], most) : NULL;
}
