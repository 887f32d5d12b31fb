// Lays packages over an environment as installing them would, with nothing written to it.
#include <string.h>

#include "archive/place.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/formats.h"
#include "formats/python_records.h"
#include "io/files.h"
#include "scan/locate.h"
#include "world/world.h"

enum { MAX_RECORD_BYTES = 64 << 20 };

static bool any_file(const char *path)
{
    (void)path;
    return true;
}

static char *text_at(const Environment *environment, const char *path)
{
    return host_read_text(environment->arena, environment->host, path, MAX_RECORD_BYTES);
}

static void remove_wheel(const Environment *environment, Tree *tree, const char *key)
{
    Arena *arena = environment->arena;
    const char *site = environment->site_folders.items[0];
    Strings folders = host_list(arena, environment->host, site, "*.dist-info");
    EACH (folder, &folders) {
        if (!str_equal(dist_info_key(arena, path_name(*folder)), key))
            continue;
        char *text = text_at(environment, path_join(arena, *folder, "RECORD"));
        RecordRows rows = {0};
        if (text)
            record_rows(arena, text, any_file, &rows);
        Map real_folders = {0}; // torch has 12,000 files in a few hundred folders
        EACH (row, &rows) {
            const char *path = path_join(arena, site, row->path),
                       *parent = path_folder(arena, path);
            if (!map_get(&real_folders, parent))
                map_put(arena, &real_folders, parent,
                        path_folder(arena, host_real_folder(arena, environment->host, path)));
            place_removal(arena, tree,
                          path_join(arena, map_get(&real_folders, parent), path_name(path)));
        }
        place_removal(arena, tree, *folder);
    }
}

static void remove_conda_package(const Environment *environment, Tree *tree, const char *name)
{
    Arena *arena = environment->arena;
    Strings records = host_glob(arena, environment->host, environment->prefix, "conda-meta/*.json");
    EACH (record, &records) {
        const char *text =
            str_starts(path_name(*record), name) ? text_at(environment, *record) : NULL;
        Package package = {0};
        Strings files = {0};
        if (!text || conda_record_read(arena, text, any_file, &package, &files) ||
            !str_equal(package.name, name))
            continue;
        EACH (file, &files)
            place_removal(arena, tree,
                          host_real_folder(arena, environment->host,
                                           path_join(arena, environment->prefix, *file)));
        place_removal(arena, tree, *record);
    }
}

// Python would take a folder that is left empty for a namespace package.
static void remove_emptied_folders(const Environment *environment, Tree *tree)
{
    Arena *arena = environment->arena;
    const Member *site = tree_find(tree, environment->site_folders.items[0]);
    for (size_t i = 0; site && i < site->children.capacity; i++) {
        const Member *top = site->children.slots[i].value;
        Nodes left;
        if (!top || top->kind != NODE_FOLDER ||
            host_has_file(arena, environment->host, path_join(arena, top->path, "__init__.py")))
            continue;
        const char *outer = host_outer_path(arena, environment->host, top->path);
        if (outer &&
            !outer_walk(arena, environment->host, outer, (WalkFilter){"__pycache__"}, &left) &&
            !left.count)
            place_removal(arena, tree, top->path);
    }
}

void remove_package(const Environment *environment, Tree *tree, const char *key, bool stays_away)
{
    remove_wheel(environment, tree, key);
    if (environment->prefix)
        remove_conda_package(environment, tree, key);
    if (stays_away)
        remove_emptied_folders(environment, tree);
}

// Installers go by the tags in the file's name. The WHEEL file's tags are used only if the name has
// none.
static const Error *check_tags(const Environment *environment, const char *file_name,
                               const Listed *wheel_file)
{
    Arena *arena = environment->arena;
    const char *named = wheel_name_tag(file_name);
    char *text = NULL;
    TRY(source_load_text(arena, wheel_file->bytes, MAX_RECORD_BYTES, &text));
    Strings tags = named ? (Strings){0} : metadata_values(arena, text, "Tag");
    if (named)
        PUSH(arena, &tags, str_slice(arena, named, strlen(named) - strlen(".whl")));
    PythonPlatform platform = python_platform_of(environment);
    bool fits = !tags.count;
    EACH (tag, &tags)
        fits = fits || wheel_tag_fits(arena, *tag, &platform);
    return fits ? NULL
                : error_new(arena, ERROR_USAGE, "is for %s, and would not install in %s",
                            tags.items[0], python_platform_text(arena, &platform));
}

// NAME.data/SCHEME/ holds files that go elsewhere than beside the rest.
static void place_wheel_member(const Environment *environment, Tree *tree, const Listed *item)
{
    Arena *arena = environment->arena;
    const char *folder = environment->site_folders.items[0], *name = item->name;
    if (strstr(name, ".data/") && safe_fnmatch("+([!/]).data/+([!/])/*", name, FNM_EXTMATCH) == 0) {
        const char *scheme = strchr(name, '/') + 1, *prefix = environment->prefix;
        name = strchr(scheme, '/') + 1;
        if (prefix && str_starts(scheme, "scripts/"))
            folder = host_real_path(arena, environment->host, path_join(arena, prefix, "bin"));
        else if (!str_starts(scheme, "purelib/") && !str_starts(scheme, "platlib/"))
            folder = str_starts(scheme, "data/") ? prefix : NULL;
    }
    if (folder && item->kind == NODE_FILE)
        place_member(arena, tree, folder, name, item);
}

void place_wheel(const Environment *environment, Tree *tree, const Listing *members)
{
    EACH (item, members)
        place_wheel_member(environment, tree, item);
}

static const Error *overlay_wheel(const Environment *environment, Tree *tree,
                                  const Archive *archive)
{
    Arena *arena = environment->arena;
    const Listing *members = &archive->members;
    if (!environment->site_folders.count)
        return error_new(arena, ERROR_USAGE, "is a wheel, and the environment has no Python");
    const Listed *wheel_file = listed_like(members, "*.dist-info/WHEEL");
    if (!wheel_file)
        return error_new(arena, ERROR_DAMAGED, "is damaged: it has no WHEEL file");
    TRY(check_tags(environment, path_name(archive->path), wheel_file));
    remove_wheel(environment, tree, dist_info_key(arena, wheel_file->name));
    place_wheel(environment, tree, members);
    return NULL;
}

static const Error *overlay_conda(const Environment *environment, Tree *tree,
                                  const Listing *members)
{
    Arena *arena = environment->arena;
    if (environment->installer != INSTALLER_CONDA && environment->installer != INSTALLER_PIXI)
        return error_new(arena, ERROR_USAGE,
                         "is a conda package, and the environment is not conda's");
    const char *record = path_name(members->items[members->count - 1].name);
    remove_conda_package(environment, tree,
                         str_slice(arena, record, strlen(record) - strlen(".json")));
    EACH (item, members) {
        const char *noarch = path_below("site-packages", item->name);
        if (item->kind == NODE_FOLDER) // a folder could hide a link on disk
            continue;
        if (noarch && environment->site_folders.count)
            place_member(arena, tree, environment->site_folders.items[0], noarch, item);
        else
            place_member(arena, tree, environment->prefix, item->name, item);
    }
    return NULL;
}

const Error *overlay_package(const Environment *environment, Tree *tree, const Archive *archive)
{
    if (archive->kind == ARCHIVE_KIND_WHEEL)
        return overlay_wheel(environment, tree, archive);
    if (archive->kind == ARCHIVE_KIND_CONDA)
        return overlay_conda(environment, tree, &archive->members);
    return error_new(environment->arena, ERROR_USAGE,
                     "--into takes only wheels and conda packages");
}
