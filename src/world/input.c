// Predicts an input as the user named it.
#include "world/predict.h"

#include "base/failed_reads.h"
#include "model/lock.h"
#include "scan/build_project.h"
#include "scan/inventory.h"
#include "tables/libraries.h"
#include "tables/requirements.h"
#include "world/prediction.h"

static bool needs_unknown_gpu_library(const EntryPoint *entry)
{
    EACH (file, &entry->loaded)
        if ((*file)->via == VIA_UNKNOWN && library_name((*file)->name).info)
            return true;
    return false;
}

static void list_unknown_libraries(Arena *arena, Inventory *inventory)
{
    Strings users = {0};
    Map served = {0}; // the groups of variants that have a build which needs no such library
    EACH (entry, &inventory->entry_points)
        if (entry->request->variant.group && !needs_unknown_gpu_library(entry))
            map_add(arena, &served, entry->request->variant.group);
    EACH (entry, &inventory->entry_points) {
        bool must_load = entry->request->need >= NEED_FEATURE ||
                         (entry->request->is_main && !entry->request->may_fail_to_load);
        bool has_other =
            entry->request->variant.group && map_get(&served, entry->request->variant.group);
        EACH (file, &entry->loaded) {
            const char *name = (*file)->name;
            if (!must_load || entry->request->is_dependency || (*file)->via != VIA_UNKNOWN ||
                system_supplier(name))
                continue;
            if (!library_name(name).info)
                strings_add_new(arena, &inventory->unknown_system_libraries, name);
            else if (!has_other)
                strings_add_new(arena, &inventory->unknown_gpu_libraries, name);
            if (library_name(name).info && !has_other && entry->request->package)
                strings_add_new(arena, &users, entry->request->package->name);
        }
    }
    if (!inventory->archive_info.lock)
        return;
    LockInfo *lock = arena_copy(arena, inventory->archive_info.lock, sizeof *lock);
    lock->system_libraries = inventory->unknown_system_libraries;
    lock->vendor_libraries = inventory->unknown_gpu_libraries;
    lock->vendor_library_users = users;
    inventory->archive_info.lock = lock;
}

const Error *world_predict(Arena *arena, const ScanOptions *given, const World *original,
                           Inventory *inventory)
{
    const World *world = arena_copy(arena, original, sizeof *original);
    ScanOptions options = *given;
    options.profiles = given->profiles ? given->profiles : profiles_built_in(arena);
    ArchiveKind kind = world->archive_info.kind;
    *inventory = (Inventory){world->name, world, .archive_info = world->archive_info,
                             .is_isolated = options.is_isolated,
                             .is_whole_system = world->host.root || kind == ARCHIVE_KIND_IMAGE};
    failed_reads_keep(arena);
    if (!kind)
        TRY(predict_path(arena, &options, world, world->top, inventory));
    else if (kind == ARCHIVE_KIND_IMAGE ||
             (kind == ARCHIVE_KIND_SQUASHFS && holds_environment(arena, world)))
        TRY(predict_image(arena, &options, world, inventory));
    else
        TRY(predict_package(arena, &options, world, inventory));
    if (inventory->is_folder && !inventory->is_environment && kind <= ARCHIVE_KIND_TAR &&
        !inventory_uses_gpu(inventory))
        inventory->cuda_source = find_cuda_source(arena, &world->host, world->top);
    if (world->unknowns.system && inventory->is_environment && options.follows_loader)
        list_unknown_libraries(arena, inventory);
    EACH (file, &options.profiles->files)
        if (file->general.module)
            PUSH(arena, &inventory->frameworks, &file->general);
    inventory->failure = take_system_failure(arena);
    return NULL;
}

const Error *predict_input(Arena *arena, Arena *spool_owner, const ScanOptions *options,
                           const char *path, Cpu cpu, Inventory *inventory)
{
    World world;
    failed_reads_keep(arena);
    TRY(world_open(arena, spool_owner, options->host, path, cpu, &world));
    TRY(world_predict(arena, options, &world, inventory));
    add_packed_files(arena, spool_owner, options, inventory);
    return inventory->failure ? NULL : check_named_packages(arena, options, path, inventory);
}

const Error *predict_into(Arena *arena, Arena *spool_owner, const ScanOptions *options,
                          const Strings *paths, const char *into, Inventory *inventory)
{
    World world;
    failed_reads_keep(arena);
    TRY(world_open_into(arena, spool_owner, options->host, paths, into, &world));
    TRY(world_predict(arena, options, &world, inventory));
    return inventory->failure ? NULL : check_named_packages(arena, options, into, inventory);
}

const Error *check_named_packages(Arena *arena, const ScanOptions *options, const char *place,
                                  const Inventory *inventory)
{
    EACH (name, &options->packages) {
        bool is_there = false;
        EACH (package, &inventory->packages)
            is_there |= str_equal(package_key(arena, (*package)->name), package_key(arena, *name));
        if (!is_there)
            return error_new(arena, ERROR_USAGE, "%s: has no package named %s", place, *name);
    }
    return NULL;
}

const Error *inventory_read(Arena *arena, const Host *host, const char *path, Inventory *inventory)
{
    Archive archive;
    failed_reads_keep(arena);
    TRY(error_about(arena, path, archive_open(arena, arena, host, path, CPU_NONE, &archive)));
    *inventory = (Inventory){.input = path, .archive_info.kind = archive.kind};
    const char *top = host_inner_path(arena, host, path);
    if (archive.kind)
        host = archive_mount(arena, host, path, &archive, &top);
    TRY(inventory_read_at(arena, host, top, NULL, inventory));
    Requests requests = request_loose_files(arena, inventory, LOOSE_IN_FOLDER, false);
    add_unloaded_entries(arena, &requests, &inventory->entry_points);
    return NULL;
}
