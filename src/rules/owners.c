// Says which package a file or module belongs to. Paths are compared from site-packages down, since
// a traceback may reach that folder through a link, or come from another machine.
#include "base/path.h"
#include "base/text.h"
#include "rules/blame.h"
#include "tables/module_suppliers.h"

static const char *below_site(const char *path)
{
    const char *below = NULL;
    for (const char *at = path; (at = strstr(at, "-packages")); at++)
        if (at - path >= 4 && (str_starts(at - 4, "site") || str_starts(at - 4, "dist")) &&
            (at[9] == '/' || at[9] == '\\'))
            below = at + 10;
    return below;
}

static void add_owner(Owners *owners, Map *map, const char *key, const Package *package)
{
    const Package *earlier = map_get(map, key);
    if (!earlier || (earlier->is_conda_record && !package->is_conda_record) || !earlier->version)
        map_put(owners->arena, map, key, package);
}

Owners owners_create(Arena *arena, const Inventory *inventory)
{
    Owners owners = {arena, inventory};
    EACH (package, &inventory->packages) {
        add_owner(&owners, &owners.by_key, package_key(arena, (*package)->name), *package);
        EACH (path, &(*package)->python_paths)
            add_owner(&owners, &owners.by_path, below_site(*path) ? below_site(*path) : *path,
                      *package);
    }
    return owners;
}

static const Package *placeholder_package(Owners *owners, Map *known, const char *name)
{
    const char *key = package_key(owners->arena, name);
    Package package = {name, .installer = owners->inventory->installer};
    if (!map_get(known, key))
        map_put(owners->arena, known, key, arena_copy(owners->arena, &package, sizeof package));
    return map_get(known, key);
}

// The installed package of that name, or else a placeholder with no version.
static const Package *any_package(Owners *owners, const char *name)
{
    return placeholder_package(owners, &owners->by_key, name);
}

static const Package *owner_of_nearest_folder(const Owners *owners, const char *path)
{
    char *rest = str_copy(owners->arena, path);
    for (char *end = rest + strlen(rest); end; end = strrchr(rest, '/')) {
        *end = '\0';
        if (map_get(&owners->by_path, rest))
            return map_get(&owners->by_path, rest);
    }
    return NULL;
}

static const Package *owner_of_native_file(const Owners *owners, const char *path)
{
    EACH (entry, &owners->inventory->entry_points)
        EACH (file, &entry->loaded)
            if ((*file)->binary && (*file)->binary->package &&
                (str_equal((*file)->path, path) ||
                 str_equal((*file)->binary->name, below_site(path))))
                return (*file)->binary->package;
    return NULL;
}

// The package that owns a path's top-level name. "numpy.libs/x.so" gives numpy.
static const Package *package_of_top_level(Owners *owners, const char *below)
{
    const char *top = str_slice(owners->arena, below, strcspn(below, "./\\"));
    const char *supplier = module_supplier(owners->arena, top);
    const Package *package = map_get(&owners->by_path, top);
    bool is_unlisted = !owners->inventory->packages.count && supplier;
    return package ? package : any_package(owners, is_unlisted ? supplier : top);
}

const Package *owner_of_file(Owners *owners, const char *path)
{
    const char *below = below_site(path);
    // pip and uv build in an isolated environment, whose packages are not the installed ones.
    if (below && (strstr(path, "/pip-build-env-") || strstr(path, "/builds-v")))
        return placeholder_package(owners, &owners->in_build_environments,
                                   str_slice(owners->arena, below, strcspn(below, "./")));
    const Package *package =
        strstr(path_name(path), ".so") ? owner_of_native_file(owners, path) : NULL;
    // A relative path that is not a .py file may be a Cython source, which starts at its package.
    if (!package && (below || *path == '/' || !str_ends(path, ".py")))
        package = owner_of_nearest_folder(owners, below ? below : path);
    return package || !below ? package : package_of_top_level(owners, below);
}

const Package *package_if_installed(Owners *owners, const char *name)
{
    const Package *package = map_get(&owners->by_key, package_key(owners->arena, name));
    if (owners->inventory->packages.count)
        return package && package->version ? package : NULL;
    const char *supplier = module_supplier(owners->arena, name);
    return package || !supplier ? package : any_package(owners, supplier);
}

const Package *owner_of_module(Owners *owners, const char *module)
{
    char *path = str_copy(owners->arena, module);
    for (char *dot = path; (dot = strchr(dot, '.'));)
        *dot = '/';
    const char *top = str_slice(owners->arena, path, strcspn(path, "/"));
    const Package *package = owner_of_nearest_folder(owners, path);
    package =
        package ? package : map_get(&owners->by_path, str_format(owners->arena, "%s.py", top));
    return package ? package : package_if_installed(owners, top);
}

bool is_namespace(const Owners *owners, const char *module)
{
    const char *folder = str_format(owners->arena, "%s/", module);
    EACH (package, &owners->inventory->packages)
        EACH (path, &(*package)->python_paths)
            if (str_starts(below_site(*path) ? below_site(*path) : *path, folder))
                return true;
    return false;
}

bool is_standard_library_file(const char *path)
{
    return str_starts(path, "<frozen") ||
           (!below_site(path) &&
            safe_fnmatch("*/lib?(64)/python[23].*/*", path, FNM_EXTMATCH) == 0);
}
