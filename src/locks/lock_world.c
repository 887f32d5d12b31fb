// Places the facts of a lock's wheels as an environment, and predicts that.
#include "locks/selection.h"
#include "world/predict.h"

// Lists the packages whose facts are not known. With --package, only the named packages and what
// they are known to require are listed.
static void list_unknown(Arena *arena, const Strings *names, Selection *selection)
{
    Strings due = {0};
    Map counted = {0};
    EACH (name, names)
        PUSH(arena, &due, package_key(arena, *name));
    for (size_t i = 0; i < due.count; i++) {
        const LockedPackage *package = selected_package(selection, due.items[i]);
        if (!package || !map_add(arena, &counted, package->name))
            continue;
        Strings lines = package->requires;
        EACH (line, &lines)
            PUSH(arena, &due, package_key(arena, *line));
    }
    EACH (package, &selection->info.packages)
        if (package->source == FACTS_UNKNOWN && (!due.count || map_get(&counted, package->name)))
            PUSH(arena, &selection->info.unknown, package);
}

// The packages of --package, or none to judge everything. An unread package may import any other,
// so if one is named, every package counts.
static Strings packages_to_judge(Arena *arena, const Strings *names, const Selection *selection)
{
    EACH (name, names) {
        const LockedPackage *package = selected_package(selection, package_key(arena, *name));
        if (package && !package->facts && !is_known_without_gpu_code(package->name))
            return (Strings){0};
    }
    return *names;
}

// Whether a package is probably a dependency of an unread framework, as Triton is of torch. It
// would otherwise look requested, since the framework's requirements are not known.
static bool is_brought_along(const Selection *selection, const LockedPackage *package)
{
    if (selection->info.previewed)
        return true;
    const Strings *roots = &selection->catalogue->roots;
    bool has_unread_root = false;
    EACH (other, &selection->info.unknown)
        has_unread_root |= strings_contain(roots, (*other)->name);
    return has_unread_root && !package->is_direct && !strings_contain(roots, package->name) &&
           (package->source == FACTS_CATALOGUE || package->source == FACTS_STAND_IN);
}

const Error *predict_selection(Arena *arena, const ScanOptions *options, Selection selection,
                               Inventory *inventory)
{
    ScanOptions inside = *options;
    inside.packages = packages_to_judge(arena, &options->packages, &selection);
    list_unknown(arena, &inside.packages, &selection);
    World world = world_empty(arena, inventory->input, &selection.platform,
                              selection.lock->kind == LOCK_UV ? INSTALLER_UV : INSTALLER_PIP);
    world.archive_info.lock = arena_copy(arena, &selection.info, sizeof selection.info);
    EACH (package, &selection.info.packages)
        world_install(arena, &world,
                      &(WorldPackage){package->name, package->version, package->facts,
                                      .lacks_gpu_code = package->source != FACTS_UNKNOWN,
                                      .is_requested = package->is_direct,
                                      .is_brought_along = !inside.packages.count &&
                                                          is_brought_along(&selection, package)});
    TRY(world_predict(arena, &inside, &world, inventory));
    return check_named_packages(arena, &inside, inventory->input, inventory);
}
