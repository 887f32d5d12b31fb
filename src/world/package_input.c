// Predicts a package or archive on its own.
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "load/load.h"
#include "scan/inventory.h"
#include "tables/dll_names.h"
#include "tables/libraries.h"
#include "tables/requirements.h"
#include "tables/suppliers.h"
#include "world/prediction.h"

enum { MAX_WHEEL_FILE_BYTES = 1 << 20 };

// Reads the wheel's tags. As installers do, it prefers those in the file's name to those in its
// WHEEL file, since a publisher may have renamed the wheel.
static void read_wheel_tags(Arena *arena, Inventory *inventory)
{
    ArchiveInfo *archive_info = &inventory->archive_info;
    const char *text =
        archive_info->saved_from ? archive_info->saved_from : path_name(inventory->input);
    if (safe_fnmatch("*-*-*-*-*.whl", text, 0) == 0)
        text = strrchr(text, '-');
    else
        text = inventory_text(arena, inventory, "*.dist-info/WHEEL", MAX_WHEEL_FILE_BYTES);
    Strings words = str_split(arena, text ? text : "", "-. \r\n");
    EACH (word, &words) {
        Version glibc = manylinux_glibc(*word);
        if (glibc.count && (!archive_info->platform_tag ||
                            version_compare(glibc, archive_info->promised_glibc) < 0)) {
            archive_info->promised_glibc = glibc;
            archive_info->platform_tag = *word;
        }
    }
}

static const char *supplier_for(Arena *arena, const Profiles *profiles,
                                const Requirement *requirement)
{
    const char *soname = dll_as_soname(arena, requirement->library);
    const Binary *user = requirement->user;
    if (is_driver_library(requirement->library))
        return "the NVIDIA driver";
    const Profile *framework = profile_of_library(profiles, soname);
    if (framework)
        return framework->module;
    const LibraryInfo *library = library_name(requirement->library).info;
    if (!library)
        return (user->is_windows ? system_dll_supplier : system_supplier)(requirement->library);
    if (!user->package)
        return library->title;
    const char *supplier =
        supplier_of(arena, soname, cuda_built_for(user), user->package->installer);
    return supplier ? str_slice(arena, supplier, strcspn(supplier, " ")) : library->title;
}

static void list_requirements(Arena *arena, const ScanOptions *options, Inventory *inventory)
{
    Requirements needs = inventory_needs(arena, inventory);
    EACH (need, &needs) {
        need->supplier = supplier_for(arena, options->profiles, need);
        // A library may be there as a link, under another name than its soname.
        if (!host_has_file(arena, &inventory->world->host,
                           path_join(arena, path_folder(arena, need->user->path), need->library)))
            PUSH(arena, &inventory->archive_info.requirements, *need);
    }
    EACH (binary, &inventory->binaries) {
        if (safe_fnmatch("*.@(cpython-*|abi3).so", (*binary)->name, FNM_EXTMATCH) == 0) {
            PUSH(arena, &inventory->archive_info.requirements, {"Python", "python", *binary});
            break;
        }
    }
}

// NULL if the package has no record.
static Package *read_own_record(Prediction *prediction)
{
    Inventory *inventory = prediction->inventory;
    if (!read_environment(prediction) || !prediction->environment->packages.count)
        return NULL;
    Package *package = prediction->environment->packages.items[0];
    if (prediction->graph->frameworks.count) {
        package->build = prediction->graph->frameworks.items[0].package->build;
        package->profile = prediction->graph->frameworks.items[0].package->profile;
    }
    // A profile knows a GPU build only by its Linux files.
    package->build.is_cpu_only &= !is_for_windows(inventory);
    PUSH(prediction->arena, &inventory->packages, package);
    inventory->installer = package->installer;
    // Adds the records that were too large to read. The inventory has the unread binaries already.
    EACH (file, &prediction->environment->unread)
        if (file->error->code == ERROR_LIMIT && !strstr(path_name(file->path), ".so"))
            PUSH(prediction->arena, &inventory->unread, *file);
    EACH (binary, &inventory->binaries)
        (*binary)->package = package;
    return package;
}

const Error *predict_package(Arena *arena, const ScanOptions *options, const World *world,
                             Inventory *inventory)
{
    TRY(inventory_read_at(arena, &world->host, world->top, NULL, inventory));
    // conda and Debian split a library with links to the files of another package.
    KEEP_IF(file, &inventory->unread, !file->is_dangling_link);
    Prediction prediction = prediction_begin(arena, options, world, world->top, inventory);
    prediction.options.follows_loader = false;
    ArchiveKind kind = inventory->archive_info.kind;
    Package *package = kind == ARCHIVE_KIND_WHEEL || kind == ARCHIVE_KIND_CONDA
                           ? read_own_record(&prediction)
                           : NULL;
    if (package && prediction.environment->site_folders.count && !is_for_windows(inventory)) {
        adopt_binaries(&prediction);
        load_packages(&prediction, &(Scope){.packages = {&package->name, 1, 1}});
    }
    if (package && package->build.is_cpu_only && !inventory->cpu_builds.count &&
        !inventory->other_api.title)
        PUSH(arena, &inventory->cpu_builds, package);
    add_leftovers_of_archive(&prediction, package);
    mark_unread_dlls_unused(inventory);
    if (kind == ARCHIVE_KIND_WHEEL)
        read_wheel_tags(arena, inventory);
    list_requirements(arena, options, inventory);
    return NULL;
}
