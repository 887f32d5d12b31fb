// Predicts an image: each environment in it, and the GPU files outside them.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "scan/installed.h"
#include "scan/inventory.h"
#include "tables/requirements.h"
#include "world/predict.h"
#include "world/prediction.h"

typedef struct {
    Arena *arena;
    Strings environments;
    Strings excluded; // folders whose files are not judged as loose files
} Layout;

static bool holds(const Member *folder, const char *name)
{
    const Member *child = map_get(&folder->children, name);
    return child && child->kind != NODE_OTHER;
}

static void map_folder(Layout *layout, const Member *folder, bool in_prefix, int depth)
{
    bool is_prefix = depth && (holds(folder, "pyvenv.cfg") || holds(folder, "conda-meta"));
    bool is_site =
        safe_fnmatch("@(site|dist)-packages", path_name(folder->path), FNM_EXTMATCH) == 0;
    bool is_unused = is_unused_image_folder(folder->path);
    if (is_prefix || (is_site && !in_prefix))
        PUSH(layout->arena, &layout->environments, folder->path);
    if (is_prefix || is_site || is_unused)
        PUSH(layout->arena, &layout->excluded, folder->path);
    if (is_site || is_unused || depth > FOLDER_MAX_DEPTH)
        return;
    for (size_t i = 0; i < folder->children.capacity; i++) {
        const Member *child = folder->children.slots[i].value;
        if (child && child->kind == NODE_FOLDER)
            map_folder(layout, child, in_prefix || is_prefix, depth + 1);
    }
}

static bool is_excluded(const Layout *layout, const char *path)
{
    EACH (folder, &layout->excluded)
        if (path_below(*folder, path))
            return true;
    return false;
}

// The unread files worth reporting. Stale links and foreign files are usual in an image, and damage
// is an error only in a file that loads.
static UnreadFiles unread_outside(const Layout *layout, const UnreadFiles *all)
{
    UnreadFiles unread = {0};
    EACH (file, all) {
        ErrorCode code = file->error->code;
        file->is_unused = code == ERROR_DAMAGED;
        if ((code == ERROR_DAMAGED || code == ERROR_LIMIT ||
             (code == ERROR_UNREADABLE && !file->is_dangling_link)) &&
            !is_excluded(layout, file->path))
            PUSH(layout->arena, &unread, *file);
    }
    return unread;
}

static void load_outside(const Layout *layout, const ScanOptions *options, const World *world,
                         Inventory *inventory)
{
    Inventory outside = {inventory->input, .is_folder = true,
                         .archive_info = inventory->archive_info,
                         .unread = unread_outside(layout, &inventory->unread)};
    EACH (binary, &inventory->binaries)
        if (!is_excluded(layout, (*binary)->path) && !options->packages.count)
            PUSH(layout->arena, &outside.binaries, *binary);
    Prediction prediction = prediction_begin(layout->arena, options, world, world->top, &outside);
    load_loose_files(&prediction, LOOSE_IN_SYSTEM);
    inventory->unread = (UnreadFiles){0};
    inventory_absorb(layout->arena, inventory, &outside);
}

// Gives each binary its package. The binaries were read before the environment's records.
static void label_files(Arena *arena, const ScanOptions *options, const World *world,
                        const char *path, Inventory *inventory)
{
    Environment *environment = NEW(arena, Environment);
    if (!world_locate(arena, world, path, environment))
        return;
    environment->profiles = options->profiles;
    environment_read(environment);
    EACH (binary, &inventory->binaries)
        if (path_below(path, (*binary)->path))
            (*binary)->package = environment_owner(environment, (*binary)->path);
}

static Layout layout_of(Arena *arena, const Host *host, const char *top)
{
    Layout layout = {.arena = arena};
    map_folder(&layout, tree_find(host->tree, top), false, !str_equal(top, "/"));
    strings_sort(&layout.environments);
    return layout;
}

bool holds_environment(Arena *arena, const World *world)
{
    return layout_of(arena, &world->host, world->top).environments.count;
}

const Error *predict_image(Arena *arena, const ScanOptions *options, const World *world,
                           Inventory *inventory)
{
    const Host *host = &world->host;
    Layout layout = layout_of(arena, host, world->top);
    Map skipped = {0}; // a check reads only those files of an environment that load
    for (size_t i = 0; !options->lists_every_file && i < layout.excluded.count; i++)
        map_add(arena, &skipped, layout.excluded.items[i]);
    TRY(inventory_read_at(arena, host, world->top, &skipped, inventory));
    load_outside(&layout, options, world, inventory);
    ScanOptions of_part = *options;
    of_part.lists_every_file = false;
    EACH (path, &layout.environments) {
        Inventory part = {.input = *path};
        TRY(error_about(arena, inventory->input,
                        predict_path(arena, &of_part, world, *path, &part)));
        inventory_absorb(arena, inventory, &part);
        if (options->lists_every_file)
            label_files(arena, options, world, *path, inventory);
    }
    inventory->is_environment = true;
    inventory->archive_info.environment = host->environment;
    inventory->archive_info.compat = find_compat_driver(arena, host);
    return NULL;
}
