// Reads the whole of a package, folder or file into facts that can be saved.
#include <string.h>

#include "base/budget.h"
#include "base/failed_reads.h"
#include "base/path.h"
#include "base/text.h"
#include "io/digest.h"
#include "io/files.h"
#include "io/workers.h"
#include "python/packed.h"
#include "scan/file_cache.h"
#include "scan/inventory.h"
#include "scan/locate.h"
#include "scan/python_modules.h"
#include "scan/readers.h"
#include "world/world.h"

typedef struct {
    Arena *arena;
    const Host *host;
    const Profiles *profiles;
    const char *folder; // that the names are relative to
    SavedPackage *package;
    Map binaries, errors; // by a file's identity
    FileCache files;
} Saver;

// NULL for a link or a folder.
static const char *path_of(Arena *arena, const Saver *saver, const SavedFile *file)
{
    if (file->link || file->hard_link || file->is_folder)
        return NULL;
    const char *name = path_collapse(arena, path_join(arena, "/", file->name));
    while (str_starts(name, "/../"))
        name += strlen("/..");
    return host_real_path(arena, saver->host, path_join(arena, saver->folder, name + 1));
}

static const void *found_for(Arena *arena, const Saver *saver, const Map *found, const char *path)
{
    const char *identity = path ? outer_identity(arena, saver->host, path) : NULL;
    return identity ? map_get(found, identity) : NULL;
}

static void index_inventory(Saver *saver, const Inventory *inventory)
{
    Arena *arena = saver->arena;
    EACH (binary, &inventory->binaries) {
        const char *identity = outer_identity(arena, saver->host, (*binary)->path);
        if (identity)
            map_put(arena, &saver->binaries, identity, *binary);
    }
    EACH (file, &inventory->unread) {
        const char *identity = outer_identity(arena, saver->host, file->path);
        if (identity)
            map_put(arena, &saver->errors, identity, file->error);
    }
}

static void save_marked_versions(Arena *arena, const Saver *saver, const Binary *binary,
                                 SavedFile *file)
{
    EACH (profile, &saver->profiles->files) {
        const CudnnCheck *check = &profile->general.cudnn_check;
        if (!str_equal(check->library, path_name(file->name)))
            continue;
        const char *text = str_format(arena, "%s=", check->key);
        Version version = binary_version_after(arena, binary, text);
        if (version.count)
            PUSH(arena, &file->marked_versions, {text, version});
    }
}

static void save_job(Arena *arena, void *context, size_t index)
{
    const Saver *saver = context;
    SavedFile *file = &saver->package->files.items[index];
    SCRATCH(scratch, arena);
    const char *path = path_of(scratch, saver, file);
    Source bytes;
    if (!path || outer_open(scratch, scratch, saver->host, path, &bytes))
        return;
    const Binary *binary = found_for(scratch, saver, &saver->binaries, path);
    file->error = found_for(scratch, saver, &saver->errors, path);
    file->size = binary || file->error ? bytes.size : 0;
    if (binary) {
        file->binary = save_binary(arena, binary);
        save_marked_versions(arena, saver, binary, file);
        return;
    }
    file->text = kept_text(arena, saver->profiles, file->name, bytes);
    if (str_ends(file->name, ".py") || str_ends(file->name, ".pyi"))
        file->python = pack_outline(arena, read_outline(scratch, saver->host, path));
}

// NULL for a file that no loader would be asked to open.
static CachedFile *loadable(Saver *saver, const SavedFile *file)
{
    const char *path = path_of(saver->arena, saver, file);
    const Binary *binary = found_for(saver->arena, saver, &saver->binaries, path);
    if (binary)
        return file_cache_adopt(&saver->files, path, binary);
    return path && (file->error || strstr(path_name(path), ".so"))
               ? file_cache_get(&saver->files, path)
               : NULL;
}

static void save_what_loaders_read(Saver *saver)
{
    Arena *arena = saver->arena;
    CachedFiles files = {0};
    VEC(SavedElf *) saved = {0};
    EACH (file, &saver->package->files) {
        CachedFile *cached = loadable(saver, file);
        if (!cached)
            continue;
        PUSH(arena, &files, cached);
        SavedElf *elf = save_links(arena, cached);
        PUSH(arena, &saved, elf);
        file->elf = elf;
        file->size = cached->binary.size;
        if (is_named_like_a_compiler(file->name) &&
            file_cache_compiler(&saver->files, cached)->kind)
            file->compiler = cached->compiler;
    }
    file_cache_scan_all(&saver->files, &files);
    for (size_t i = 0; i < saved.count; i++)
        save_symbols(&saver->files, files.items[i], saved.items[i]);
}

static void list_members(Saver *saver, const Listing *members)
{
    EACH (item, members)
        if (item->kind != NODE_OTHER)
            PUSH(saver->arena, &saver->package->files,
                 {item->name, item->kind == NODE_LINK ? item->target : NULL,
                  item->kind == NODE_FILE ? item->target : NULL, item->kind == NODE_FOLDER});
}

// A link that leads out of the folder is saved as the file that it leads to.
static const Error *list_folder(Saver *saver)
{
    Arena *arena = saver->arena;
    Nodes nodes;
    Map first_names = {0};
    TRY(outer_walk(arena, saver->host, saver->folder, (WalkFilter){"__pycache__"}, &nodes));
    EACH (node, &nodes) {
        SavedFile file = {path_below(saver->folder, node->path)};
        TRY(error_about(arena, file.name, node->error));
        const char *real = host_real_path(arena, saver->host, node->path);
        const char *inside = real ? path_below(saver->folder, real) : NULL;
        const char *identity = outer_identity(arena, saver->host, node->path);
        if (node->kind == NODE_LINK && (inside || !real))
            file.link = path_join(arena, "/", inside ? inside : file.name);
        else if (!identity || !outer_is_file(arena, saver->host, node->path))
            continue;
        else if (!(file.hard_link = map_get(&first_names, identity)))
            map_put(arena, &first_names, identity, file.name);
        PUSH(arena, &saver->package->files, file);
    }
    return NULL;
}

// Sets `top` to the folder or file to read.
static const Error *list_files(Saver *saver, const char *path, const Archive *archive,
                               const char **top)
{
    Arena *arena = saver->arena;
    const Host *host = saver->host;
    SavedPackage *package = saver->package;
    *top = host_real_path(arena, host, host_inner_path(arena, host, path));
    Source bytes;
    if (*top && !str_equal(path, "-") && !outer_open(arena, arena, host, *top, &bytes)) {
        package->sha256 = hash_digits(arena, "sha256", bytes);
        package->size = bytes.size;
    }
    if (archive->kind) {
        saver->host = archive_mount(arena, host, path, archive, top);
        saver->folder = *top;
        list_members(saver, &archive->members);
    } else if (*top && host_has_folder(arena, host, *top)) {
        Environment environment;
        if (environment_locate(arena, host, *top, &environment) &&
            str_equal(environment.prefix, *top))
            return error_new(arena, ERROR_USAGE, "is an environment; name one of its packages");
        package->is_folder = true;
        saver->folder = *top;
        return list_folder(saver);
    } else {
        *top = host_real_folder(arena, host, host_inner_path(arena, host, path));
        saver->folder = path_folder(arena, *top);
        PUSH(arena, &package->files, {path_name(*top)});
    }
    return NULL;
}

static const Error *save_packages_in_folder(const Saver *saver, const Inventory *inventory)
{
    Arena *arena = saver->arena;
    Map packages = {0};
    EACH (file, &inventory->packed) {
        SavedPackage *package = NEW(arena, SavedPackage);
        if (!file->is_package)
            continue;
        TRY(read_all_facts(arena, saver->host, saver->profiles, file->path, package));
        if (!package->is_folder) // a folder's facts may be this folder's own, from an earlier run
            map_put(arena, &packages, file->name, package);
    }
    EACH (file, &saver->package->files)
        file->package = map_get(&packages, file->name);
    return NULL;
}

const Error *read_all_facts(Arena *arena, const Host *host, const Profiles *profiles,
                            const char *path, SavedPackage *package)
{
    SCRATCH(spool, arena);
    failed_reads_keep(arena);
    OpenInput input;
    TRY(error_about(arena, path, open_input(arena, spool, host, path, CPU_NONE, &input)));
    if (input.saved) {
        *package = *input.saved;
        return NULL;
    }
    if (input.archive.kind == ARCHIVE_KIND_IMAGE)
        return error_new(arena, ERROR_USAGE, "%s: is an image; facts are saved for packages", path);
    *package = (SavedPackage){path_name(path_tidy(arena, path)), input.archive.kind};
    Saver saver = {arena, host, profiles, .package = package};
    const char *top;
    TRY(error_about(arena, path, list_files(&saver, path, &input.archive, &top)));
    Inventory inventory = {.input = path};
    TRY(inventory_read_at(arena, saver.host, top, NULL, &inventory));
    EACH (file, &inventory.packed)
        if (file->is_image)
            return error_new(arena, ERROR_USAGE, "%s: is an image; facts are saved for packages",
                             file->path);
    TRY(save_packages_in_folder(&saver, &inventory));
    index_inventory(&saver, &inventory);
    run_jobs(arena, saver.host, save_job, &saver, package->files.count);
    saver.files = (FileCache){arena, saver.host};
    save_what_loaders_read(&saver);
    // Facts that an I/O error or a limit cut short must not be saved.
    TRY(take_system_failure(arena));
    if (arena_fatal_error(arena))
        return error_new(arena, ERROR_UNREADABLE, "%s", arena_fatal_error(arena));
    return error_about(arena, path, budget_error(arena));
}
