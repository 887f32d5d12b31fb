#include "scan/installed.h"

#include <string.h>

#include "base/path.h"
#include "io/digest.h"
#include "io/workers.h"
#include "scan/origin.h"
#include "scan/readers.h"

typedef struct {
    Environment *environment;
    VEC(PackageRecord) records;
    TopLevelModules top_level_modules;
} Reading;

// Walking a folder takes longer than reading a record, so the walks go first.
static void read_job(Arena *arena, void *context, size_t index)
{
    Reading *reading = context;
    size_t walks = reading->top_level_modules.count;
    if (index < walks)
        walk_top_level_module(arena, reading->environment->host,
                              &reading->top_level_modules.items[index]);
    else
        package_record_read(arena, reading->environment, &reading->records.items[index - walks]);
}

static void add_records(Reading *reading, SearchFolder folder, const char *glob)
{
    Arena *arena = reading->environment->arena;
    Strings paths = host_glob(arena, reading->environment->host, folder.path, glob);
    EACH (path, &paths)
        PUSH(arena, &reading->records, {.path = *path, .package.found_through = folder.added_by});
}

static void add_claimed(Environment *environment, const char *path)
{
    Arena *arena = environment->arena;
    const char *stem = path_stem(arena, path);
    Strings *namesakes =
        map_get_or_add(arena, &environment->claimed_by_stem, stem, sizeof *namesakes);
    PUSH(arena, namesakes, path);
    PUSH(arena, &environment->claimed, path);
}

Strings environment_claimed_like(const Environment *environment, const char *name)
{
    const Strings *paths =
        map_get(&environment->claimed_by_stem, path_stem(environment->arena, name));
    return paths ? *paths : (Strings){0};
}

static void register_package(Environment *environment, Package *package)
{
    Arena *arena = environment->arena;
    const char *key = package_key(arena, package->name);
    const ProfileFile *profile = profile_of_package(environment->profiles, key);
    package->profile = profile ? profile_for_release(arena, profile, package->version) : NULL;
    PUSH(arena, &environment->packages, package);
    const Package *earlier = map_get(&environment->package_by_key, key);
    if (!earlier || earlier->is_conda_record) // otherwise the first on sys.path is imported
        map_put(arena, &environment->package_by_key, key, package);
}

// The latest claim stands first, so a wheel's record comes before conda's for the same file.
static void register_record(Environment *environment, PackageRecord *record)
{
    Arena *arena = environment->arena;
    APPEND(arena, &environment->unread, &record->unread);
    if (!record->package.name)
        return;
    register_package(environment, &record->package);
    EACH (row, &record->rows) {
        if (is_cuda_source(row->path)) {
            record->package.ships_cuda_source = true;
            continue;
        }
        if (is_python_file(row->path)) {
            PUSH(arena, &record->package.python_paths,
                 is_package_init(row->path) ? path_folder(arena, row->path) : row->path);
            continue;
        }
        Claim claim = {&record->package, row->hash, row->size,
                       map_get(&environment->claims, row->path)};
        if (!claim.next)
            add_claimed(environment, row->path);
        map_put(arena, &environment->claims, row->path, arena_copy(arena, &claim, sizeof claim));
    }
}

const char *environment_shown_name(const Environment *environment, const char *path)
{
    EACH (folder, &environment->search_path)
        if (path_below(folder->path, path))
            return path_below(folder->path, path);
    const char *in_prefix = environment->prefix ? path_below(environment->prefix, path) : NULL;
    return in_prefix ? in_prefix : path;
}

// A folder that cannot be listed is harmless only if records show that it holds no native code.
static bool may_hide_code(const Environment *environment, const char *folder)
{
    EACH (path, &environment->claimed)
        if (path_below(folder, *path))
            return true;
    EACH (package, &environment->packages)
        EACH (path, &(*package)->python_paths)
            if (path_is_within(*path, folder))
                return false;
    return true;
}

// An editable install's record lists only its .pth file.
static void add_editable_top(Environment *environment, const SiteFile *top)
{
    Arena *arena = environment->arena;
    const Claim *claim = top->added_by ? map_get(&environment->claims, top->added_by) : NULL;
    if (claim &&
        host_has_file(arena, environment->host, path_join(arena, top->path, "__init__.py")))
        strings_add_new(arena, &claim->package->python_paths, top->path);
}

static void add_walked(Environment *environment, const TopLevelModule *top)
{
    Arena *arena = environment->arena;
    add_editable_top(environment, &top->place);
    APPEND(arena, &environment->unread, &top->unread);
    EACH (file, &top->files) {
        PUSH(arena, &environment->site_files, *file);
        map_put(arena, &environment->site_file_at, file->path, file);
        const Claim *claim = map_get(&environment->claims, file->path);
        if (claim && !map_get(&environment->folder_owners, site_file_top(arena, file)))
            map_put(arena, &environment->folder_owners, site_file_top(arena, file), claim->package);
    }
}

void environment_read(Environment *environment)
{
    Arena *arena = environment->arena;
    Reading reading = {environment, .top_level_modules = list_top_level_modules(environment)};
    if (environment->prefix)
        add_records(&reading, (SearchFolder){environment->prefix}, "conda-meta/*.json");
    EACH (folder, &environment->search_path)
        if (!environment->is_conda_package)
            add_records(&reading, *folder, "*.@(dist|egg)-info");
    run_jobs(arena, environment->host, read_job, &reading,
             reading.top_level_modules.count + reading.records.count);
    EACH (record, &reading.records)
        register_record(environment, record);
    EACH (top, &reading.top_level_modules)
        add_walked(environment, top);
    Strings data_folders = environment->is_wheel ? host_glob(arena, environment->host,
                                                             environment->site_folders.items[0],
                                                             "*.data/@(purelib|platlib)")
                                                 : (Strings){0};
    APPEND(arena, &environment->module_path, &data_folders);
    EACH (file, &environment->unread) {
        file->name = environment_shown_name(environment, file->path);
        file->is_unused = !file->is_folder || !may_hide_code(environment, file->path);
    }
}

Package *environment_package(Environment *environment, const char *name, const char *version)
{
    Arena *arena = environment->arena;
    Package *package = map_get(&environment->package_by_key, package_key(arena, name));
    if (!package) {
        package = NEW(arena, Package);
        *package = (Package){name, version, .installer = environment->installer};
        register_package(environment, package);
    }
    return package;
}

Package *environment_owner(Environment *environment, const char *path)
{
    const Claim *claim = map_get(&environment->claims, path);
    const SiteFile *file = map_get(&environment->site_file_at, path);
    if (!claim && file && file->added_by)
        claim = map_get(&environment->claims, file->added_by);
    if (claim || !file)
        return claim ? claim->package : NULL;
    // A file that no record lists goes with its neighbours, or else by its folder's name.
    const char *top = site_file_top(environment->arena, file), *name = path_name(top);
    Package *neighbour = map_get(&environment->folder_owners, top);
    return neighbour ? neighbour
                     : environment_package(environment, path_stem(environment->arena, name), NULL);
}

// Finds which package's copy of a file is on disk. The size usually decides; if not, the hash does.
static const Claim *claim_on_disk(Arena *arena, const Claim *claims, const Binary *binary)
{
    SCRATCH(scratch, arena);
    const char *size = str_format(scratch, "%ju", (uintmax_t)binary->size);
    const Claim *match = NULL;
    size_t matches = 0;
    for (const Claim *claim = claims; claim; claim = claim->next) {
        if (claim->hash && (!*claim->size || str_equal(claim->size, size))) {
            match = claim;
            matches++;
        }
    }
    Source file;
    if (matches < 2 || binary_open(scratch, scratch, binary, &file))
        return match;
    const char *hash = record_hash(scratch, file);
    for (match = claims; match && !(hash && str_equal(match->hash, hash));)
        match = match->next;
    return match;
}

static void find_rivals(Environment *environment, const Claim *claims, Binary *binary)
{
    bool is_contested = false;
    for (const Claim *claim = claims; claim; claim = claim->next)
        is_contested |= claim->hash && claim->package != claims->package &&
                        !str_equal(claim->hash, claims->hash);
    if (!is_contested)
        return;
    const Claim *winner = claim_on_disk(environment->arena, claims, binary);
    binary->owner_is_sure = winner != NULL;
    binary->package = (winner ? winner : claims)->package;
    for (const Claim *claim = claims; claim; claim = claim->next)
        if (claim->hash && claim->package != binary->package)
            PUSH(environment->arena, &binary->rivals, claim->package);
}

// A cached host_real_folder(), which would ask the system about each part of every path.
static const char *in_real_folder(Environment *environment, const char *path)
{
    Arena *arena = environment->arena;
    const char *folder = path_folder(arena, path),
               *real = map_get(&environment->real_folders, folder);
    if (!real) {
        real = host_real_path(arena, environment->host, folder);
        map_put(arena, &environment->real_folders, folder, real);
    }
    return real ? path_join(arena, real, path_name(path)) : path;
}

void environment_label(void *context, const char *inner_path, Binary *binary)
{
    Environment *environment = context;
    Arena *arena = environment->arena;
    const char *path = in_real_folder(environment, inner_path);
    binary->name = environment_shown_name(environment, path);
    binary->package = environment_owner(environment, path);
    const char *real = binary->package ? NULL : host_real_path(arena, environment->host, path);
    if (real)
        binary->package = environment_owner(environment, real);
    find_rivals(environment, map_get(&environment->claims, real ? real : path), binary);
}
