#include "world/world.h"

#include <errno.h>
#include <string.h>

#include "archive/place.h"
#include "base/path.h"
#include "facts/read.h"
#include "io/files.h"
#include "model/lock.h"
#include "scan/locate.h"

// An archive whose members carry saved facts in place of bytes.
static Archive saved_archive(Arena *arena, const SavedPackage *package)
{
    Archive archive = {package->kind, package->file_name};
    EACH (file, &package->files) {
        NodeKind kind = file->is_folder ? NODE_FOLDER : file->link ? NODE_LINK : NODE_FILE;
        Source text = source_of_memory(file->text, file->text ? strlen(file->text) : 0);
        PUSH(arena, &archive.members,
             {file->name, kind, file->link ? file->link : file->hard_link, text, .saved = file});
    }
    return archive;
}

const Error *open_input(Arena *arena, Arena *owner, const Host *host, const char *path, Cpu cpu,
                        OpenInput *input)
{
    SCRATCH(scratch, arena);
    *input = (OpenInput){0};
    const char *outer = host_outer_path(scratch, host, host_inner_path(scratch, host, path));
    const SavedFile *member = outer ? outer_saved(scratch, host, outer) : NULL;
    if (member && member->package) {
        *input = (OpenInput){saved_archive(arena, member->package), member->package};
        return NULL;
    }
    Source file;
    if (str_equal(path, "-") || !outer || !outer_is_file(scratch, host, outer) ||
        outer_open(scratch, scratch, host, outer, &file) || !is_facts_file(scratch, file))
        return archive_open(arena, owner, host, path, cpu, &input->archive);
    SavedPackage *saved = NEW(arena, SavedPackage);
    TRY(facts_read(arena, file, saved));
    *input = (OpenInput){saved_archive(arena, saved), saved};
    return NULL;
}

// A tree that the caller may change. On disk, it lies over the files that are there.
static Tree *take_own_tree(Arena *arena, World *world)
{
    Tree *tree = world->host.tree ? tree_copy(arena, world->host.tree) : tree_create(arena);
    tree->is_overlay |= !world->host.tree;
    world->host.tree = tree;
    return tree;
}

// Places a saved folder or file at the path of its facts file, among this system's files.
static void mount_saved_files(Arena *arena, const OpenInput *input, World *world)
{
    const char *place = host_real_folder(arena, &world->host, world->top);
    const char *folder = input->saved->is_folder ? place : path_folder(arena, place);
    place_all(arena, take_own_tree(arena, world), folder, &input->archive.members);
    world->top = input->saved->is_folder
                     ? place
                     : path_join(arena, folder, path_name(input->saved->files.items[0].name));
}

const Error *world_open(Arena *arena, Arena *spool_owner, const Host *host, const char *path,
                        Cpu cpu, World *world)
{
    OpenInput input;
    TRY(error_about(arena, path,
                    open_input(arena, spool_owner, host, path, cpu ? cpu : NATIVE_CPU, &input)));
    const Archive *archive = &input.archive;
    *world = (World){path, *host, host_inner_path(arena, host, path),
                     .archive_info = {archive->kind, input.saved ? input.saved->file_name : NULL,
                                      .unfollowed = archive->image.unfollowed,
                                      .has_other_platforms = archive->image.has_other_platforms,
                                      .is_for_apptainer = archive->image.is_for_apptainer}};
    if (archive->kind)
        world->host = *archive_mount(arena, host, path, archive, &world->top);
    else if (input.saved)
        mount_saved_files(arena, &input, world);
    // A squashfs that holds only an environment runs on whichever system mounts it, which is
    // unknown.
    if (archive->kind == ARCHIVE_KIND_SQUASHFS)
        world->unknowns = (Unknowns){.system = true,
                                     .vendor_libraries = true,
                                     .framework_libraries = true,
                                     .library_path = true};
    return NULL;
}

const Error *world_open_into(Arena *arena, Arena *spool_owner, const Host *host,
                             const Strings *paths, const char *into, World *world)
{
    const char *inner = host_real_path(arena, host, host_inner_path(arena, host, into));
    if (!inner)
        return error_about(arena, into, error_from_errno(arena, ENOENT));
    *world = (World){str_join(arena, paths, " "), *host, .top = inner};
    Tree *tree = take_own_tree(arena, world);
    Environment environment;
    if (!world_locate(arena, world, inner, &environment) ||
        !environment_is_whole(&environment, inner))
        return error_new(arena, ERROR_USAGE,
                         "%s: is not a venv, conda environment or site-packages", into);
    EACH (path, paths) {
        OpenInput input;
        if (!host_real_path(arena, host, host_inner_path(arena, host, *path)))
            return error_about(arena, *path, error_from_errno(arena, ENOENT));
        TRY(error_about(arena, *path,
                        open_input(arena, spool_owner, host, *path, CPU_NONE, &input)));
        TRY(error_about(arena, *path, overlay_package(&environment, tree, &input.archive)));
    }
    return NULL;
}

World world_empty(Arena *arena, const char *name, const PythonPlatform *platform,
                  Installer installer)
{
    Tree *tree = tree_create(arena);
    const char *site = str_format(arena, EMPTY_PREFIX "/lib/python%s%s/site-packages",
                                  version_text(arena, version_cut(platform->python, 2)),
                                  platform->is_free_threaded ? "t" : "");
    place_all(arena, tree, EMPTY_PREFIX "/bin", &(Listing){0});
    place_all(arena, tree, site, &(Listing){0});
    return (World){name,
                   {.tree = tree},
                   EMPTY_PREFIX,
                   .unknowns.system = true,
                   .site_folder = site,
                   .installer = installer};
}

static void add_site_folder(Environment *environment, const char *folder)
{
    PUSH(environment->arena, &environment->site_folders, folder);
    find_search_path(environment, NULL);
}

bool world_locate(Arena *arena, const World *world, const char *path, Environment *environment)
{
    if (world->site_folder) {
        *environment = (Environment){arena, &world->host, .prefix = EMPTY_PREFIX,
                                     .installer = world->installer};
        add_site_folder(environment, world->site_folder);
        return true;
    }
    if (!environment_locate(arena, &world->host, path, environment))
        return false;
    if (world->archive_info.kind == ARCHIVE_KIND_WHEEL)
        environment_take_as_wheel(environment);
    environment->is_conda_package = world->archive_info.kind == ARCHIVE_KIND_CONDA;
    const char *noarch = path_join(arena, path, "site-packages"); // as a noarch package has it
    if (environment->is_conda_package && host_has_folder(arena, &world->host, noarch))
        add_site_folder(environment, noarch);
    return true;
}

static void install(Arena *arena, World *world, const Environment *environment,
                    const WorldPackage *package)
{
    PUSH(arena, &world->placed, *package);
    if (!package->facts)
        return;
    Archive archive = saved_archive(arena, package->facts);
    place_wheel(environment, (Tree *)world->host.tree, &archive.members);
}

void world_install(Arena *arena, World *world, const WorldPackage *package)
{
    Environment environment;
    world_locate(arena, world, world->top, &environment);
    install(arena, world, &environment, package);
}

World world_fork(Arena *arena, const World *world)
{
    World fork = *world;
    take_own_tree(arena, &fork);
    return fork;
}

void world_replace(Arena *arena, World *world, const char *name, const WorldPackage *package)
{
    Environment environment;
    if (!world_locate(arena, world, world->top, &environment) || !environment.site_folders.count)
        return;
    const char *key = package_key(arena, name);
    Tree *tree = (Tree *)world->host.tree;
    __typeof__(world->placed) before = world->placed;
    EACH (other, &before) // a RECORD in the catalogue lists only some of the wheel's files
        if (other->facts && str_equal(package_key(arena, other->name), key))
            EACH (file, &other->facts->files)
                if (!file->is_folder && file->text && !strstr(file->name, ".dist-info/"))
                    place_removal(arena, tree,
                                  path_join(arena, environment.site_folders.items[0], file->name));
    remove_package(&environment, tree, key, !package || !package->facts);
    world->placed.items = NULL;
    world->placed.count = world->placed.capacity = 0;
    EACH (other, &before)
        if (!str_equal(package_key(arena, other->name), key))
            PUSH(arena, &world->placed, *other);
    if (package)
        install(arena, world, &environment, package);
}

World world_set_variable(Arena *arena, const World *world, const char *name, const char *value)
{
    World changed = *world;
    const char *start = str_format(arena, "%s=", name);
    changed.host.environment = (Strings){0};
    EACH (setting, &world->host.environment)
        if (!str_starts(*setting, start))
            PUSH(arena, &changed.host.environment, *setting);
    if (value)
        PUSH(arena, &changed.host.environment, str_format(arena, "%s%s", start, value));
    return changed;
}
