// Judges the files that a package's Python does not load, where nothing else uses a GPU. Such
// files are for other software, as flashinfer-cubin's are, and a damaged one may have been the
// package's GPU code.
#include "scan/inventory.h"
#include "world/prediction.h"

static bool is_damaged(const UnreadFile *file)
{
    return file->error->code == ERROR_DAMAGED || file->error->code == ERROR_UNKNOWN_KIND;
}

static bool shows_no_gpu_use(const Inventory *inventory)
{
    return !inventory_uses_gpu(inventory) && !inventory->cpu_builds.count &&
           !inventory->other_api.title;
}

static LoosePlace place_in(const Package *package)
{
    return package && package->python_paths.count ? LOOSE_IN_PYTHON_PACKAGE : LOOSE_IN_PACKAGE;
}

static bool damage_counts(const UnreadFile *file, const Package *package)
{
    return place_in(package) == LOOSE_IN_PACKAGE || !lies_in_side_folder(file->name);
}

void add_leftovers_of_archive(Prediction *prediction, const Package *package)
{
    Inventory *inventory = prediction->inventory;
    bool is_due = shows_no_gpu_use(inventory), has_linux_file = false;
    // A damaged file in a sound archive still installs. Beside GPU code it is an error only if the
    // package loads it, which the loader reports.
    EACH (file, &inventory->unread)
        file->is_unused |= is_damaged(file) && !(is_due && damage_counts(file, package));
    if (inventory_uses_gpu(inventory) || inventory->cpu_builds.count)
        return;
    EACH (binary, &inventory->binaries)
        has_linux_file |= binary_is_loadable(*binary);
    if (!has_linux_file) // a wheel for macOS is not read, and so has no load faults
        inventory->entry_points.count = 0;
    load_loose_files(prediction, place_in(package));
}

// The shared objects have been read already, so only the other binaries are sought.
static Inventory files_of_package(const Prediction *prediction, const PackageNode *node)
{
    Arena *arena = prediction->arena;
    Inventory files = {.is_folder = true};
    EACH (top, &node->top_level_modules)
        inventory_read_data_files(arena, &prediction->world->host, *top, &files);
    EACH (binary, &files.binaries)
        (*binary)->package = node->package;
    EACH (file, &node->native_files)
        if (!(*file)->error && !is_vendors_library(*file)) // those count only if loaded
            PUSH(arena, &files.binaries, &(*file)->binary);
    return files;
}

void add_leftovers_of_environment(Prediction *prediction)
{
    Arena *arena = prediction->arena;
    Inventory *inventory = prediction->inventory;
    if (inventory_uses_gpu(inventory) || inventory->cpu_builds.count)
        return;
    bool is_due = shows_no_gpu_use(inventory);
    EACH (module, &inventory->top_modules) {
        const PackageNode *node = graph_node_of(prediction->graph, module->package);
        if (belongs_to_system(prediction->graph, node))
            continue;
        Inventory files = files_of_package(prediction, node);
        Requests requests = request_loose_files(arena, &files, place_in(node->package),
                                                prediction->options.counts_every_file);
        add_unloaded_entries(arena, &requests, &inventory->entry_points);
        EACH (file, &files.unread)
            if (is_due && is_damaged(file) && damage_counts(file, node->package))
                PUSH(arena, &inventory->unread, *file);
        EACH (file, &node->native_files)
            EACH (unread, &inventory->unread)
                if (is_due && str_equal(unread->path, (*file)->binary.path) && is_damaged(unread) &&
                    damage_counts(unread, node->package))
                    unread->is_unused = false;
    }
}
