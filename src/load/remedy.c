// Looks for a remedy for each load fault. A change of LD_LIBRARY_PATH is simulated before it is
// offered.
#include <string.h>

#include "base/path.h"
#include "load/load.h"
#include "scan/installed.h"
#include "tables/libraries.h"
#include "tables/tables.h"

enum { MAX_TRIED_PATHS = 12 };

typedef struct {
    Arena *arena;
    const Plan *plan;
    Loader loader;
    LoadFaults faults;
    Map fault_keys;
    Strings library_path;
} RemedySearch;

static const char *key_of(Arena *arena, const LoadFault *fault)
{
    // The key leaves out the culprit's path, as a second bad copy is still the same fault.
    return str_format(arena, "%d %s %s", fault->kind,
                      fault->kind == FAULT_CUDNN_MIXED || !fault->name ? "" : fault->name,
                      fault->requester ? path_name(fault->requester->path) : "");
}

// The distinct faults of the entries whose need is at least `least`.
static LoadFaults all_faults(Arena *arena, const EntryPoints *entries, Need least)
{
    LoadFaults faults = {0};
    Map seen = {0};
    EACH (entry, entries)
        EACH (fault, &entry->faults)
            if ((entry->request->is_main ? NEED_ESSENTIAL : entry->request->need) >= least &&
                map_add(arena, &seen, str_address(arena, *fault)))
                PUSH(arena, &faults, *fault);
    return faults;
}

// Simulates `folders` as LD_LIBRARY_PATH. Unless that causes a new fault, it becomes the remedy of
// each fault that it ends.
static void try_path(RemedySearch *search, const Strings *folders, const char *dropped)
{
    Arena *arena = search->arena;
    search->loader.library_path = str_join(arena, folders, ":");
    SCRATCH(scratch, arena);
    Loader loader = search->loader;
    loader.arena = scratch;
    EntryPoints entries = simulate_plan(search->plan, &loader).entries;
    LoadFaults serious = all_faults(scratch, &entries, NEED_FEATURE);
    EACH (fault, &serious)
        if ((*fault)->need > NEED_OPTIONAL &&
            !map_get(&search->fault_keys, key_of(scratch, *fault)))
            return;
    LoadFaults faults = all_faults(scratch, &entries, NEED_UNSEEN);
    Map remaining = {0};
    EACH (fault, &faults)
        map_add(scratch, &remaining, key_of(scratch, *fault));
    EACH (fault, &search->faults) {
        if (!(*fault)->better_library_path && !map_get(&remaining, key_of(arena, *fault))) {
            (*fault)->better_library_path = search->loader.library_path;
            (*fault)->dropped_folder = dropped;
        }
    }
}

static void try_dropping(RemedySearch *search, const EntryPoints *entries)
{
    Arena *arena = search->arena;
    Strings used = {0};
    EACH (fault, &search->faults) {
        if ((*fault)->culprit && (*fault)->culprit->via == VIA_LIBRARY_PATH)
            strings_add_new(arena, &used, (*fault)->culprit->folder);
        EACH (folder, &search->library_path)
            if ((*fault)->bad_file &&
                path_below(*folder, cached_file_of((*fault)->bad_file)->inner_path))
                strings_add_new(arena, &used, *folder);
    }
    EACH (entry, entries)
        EACH (file, &entry->loaded)
            if ((*file)->via == VIA_LIBRARY_PATH)
                strings_add_new(arena, &used, (*file)->folder);
    for (size_t i = 0; i < MIN(used.count, MAX_TRIED_PATHS); i++) {
        Strings kept = strings_copy(arena, &search->library_path);
        KEEP_IF(folder, &kept, !str_equal(*folder, used.items[i]));
        try_path(search, &kept, used.items[i]);
    }
    if (search->library_path.count > 1 && used.count)
        try_path(search, &(Strings){0}, str_join(arena, &search->library_path, " and "));
}

static void try_adding(RemedySearch *search)
{
    Strings folders = strings_copy(search->arena, &search->library_path);
    EACH (fault, &search->faults)
        if ((*fault)->copy_elsewhere && !(*fault)->better_library_path)
            strings_add_new(search->arena, &folders,
                            path_folder(search->arena, (*fault)->copy_elsewhere));
    if (folders.count > search->library_path.count)
        try_path(search, &folders, NULL);
}

// The input's own folders, and then the usual homes of a toolkit.
static Strings places_to_look(const RemedySearch *search, const Environment *environment)
{
    Arena *arena = search->arena;
    Strings folders = strings_copy(arena, &search->plan->library_folders);
    if (environment && environment->prefix)
        PUSH(arena, &folders, path_join(arena, environment->prefix, "lib"));
    static const char *const variables[] = {"CUDA_HOME", "CUDA_PATH"};
    EACH_ROW (variable, variables) {
        const char *home = files_variable(search->loader.files, *variable);
        if (home && *home == '/')
            PUSH(arena, &folders, path_join(arena, home, "lib64"));
    }
    Strings toolkits = files_glob(arena, search->loader.files, "/usr/local", "cuda*/lib64");
    APPEND(arena, &folders, &toolkits);
    Strings rocms = files_glob(arena, search->loader.files, "/opt", "rocm*/lib");
    APPEND(arena, &folders, &rocms);
    return folders;
}

// Which package has lost the file, and which other release of the library is installed. A wheel's
// own copy of a library such as FFmpeg is not for others to use.
static void consult_records(const RemedySearch *search, const Environment *environment,
                            LoadFault *fault)
{
    const char *name = path_name(fault->name), *digits = strstr(name, ".so.");
    Strings namesakes = environment_claimed_like(environment, name);
    EACH (path, &namesakes) {
        const char *listed = path_name(*path);
        bool is_same = str_equal(listed, name);
        if (!is_same && (!digits || fault->other_release ||
                         strncmp(listed, name, (size_t)(digits + 4 - name)) != 0))
            continue;
        bool exists = files_has_file(search->arena, environment->files, *path);
        if (is_same && !exists)
            fault->lost_by = ((const Claim *)map_get(&environment->claims, *path))->package;
        else if (!is_same && exists && (library_name(name).info || !strstr(*path, "-packages/")))
            fault->other_release = listed;
    }
}

// Folders that may hold a loose file's missing library: those near the file, and any under --root.
static Strings places_for_loose_file(const RemedySearch *search, const LoadFault *fault,
                                     const Strings *in_root)
{
    Arena *arena = search->arena;
    Strings folders = {0};
    const char *near = path_folder(arena, fault->requester->path);
    const char *const parents[] = {near, path_folder(arena, near)};
    PUSH(arena, &folders, near);
    EACH_ROW (parent, parents) {
        PUSH(arena, &folders, path_join(arena, *parent, "lib"));
        PUSH(arena, &folders, path_join(arena, *parent, "lib64"));
    }
    EACH (path, in_root)
        if (str_equal(path_name(*path), fault->name))
            PUSH(arena, &folders, path_folder(arena, *path));
    return folders;
}

static void look_around_loose_files(RemedySearch *search)
{
    enum { MOST_LOOKED_FOR = 32 };
    Strings in_root = {0};
    size_t looked_for = 0;
    EACH (fault, &search->faults) {
        if ((*fault)->kind != FAULT_MISSING || (*fault)->copy_elsewhere || !(*fault)->requester ||
            looked_for++ >= MOST_LOOKED_FOR)
            continue;
        in_root = in_root.count ? in_root : files_under_root(search->arena, search->loader.files);
        Strings places = places_for_loose_file(search, *fault, &in_root);
        Found found = loader_search_folders(&search->loader, (*fault)->name, &places, VIA_PATH);
        if (found.file && !found.file->error)
            (*fault)->copy_elsewhere = found.place.path;
    }
}

// The library's soname in the next or previous CUDA major, if LD_LIBRARY_PATH holds that file.
static const char *other_release_on_path(RemedySearch *search, const char *soname)
{
    Version cuda = library_name_cuda(library_name(soname));
    for (int step = 1; cuda.count && step >= -1; step -= 2) {
        const char *other = soname_for_cuda(search->arena, path_stem(search->arena, soname),
                                            (Version)V1(cuda.part[0] + (unsigned)step));
        if (other && !str_equal(other, soname) &&
            loader_search_folders(&search->loader, other, &search->library_path, VIA_PATH).file)
            return other;
    }
    return NULL;
}

static void look_elsewhere(RemedySearch *search, const Environment *environment)
{
    Strings places = places_to_look(search, environment);
    EACH (fault, &search->faults) {
        if ((*fault)->kind != FAULT_MISSING)
            continue;
        if (environment)
            consult_records(search, environment, *fault);
        Found found = loader_search_folders(&search->loader, (*fault)->name, &places, VIA_PATH);
        if (found.file && !found.file->error && !(*fault)->lost_by)
            (*fault)->copy_elsewhere = found.place.path;
        if (!(*fault)->copy_elsewhere && !(*fault)->other_release)
            (*fault)->other_release = other_release_on_path(search, (*fault)->name);
        if ((*fault)->copy_elsewhere && (*fault)->comes_late)
            (*fault)->need = NEED_OPTIONAL;
    }
}

void find_remedies(const Plan *plan, const Loader *loader, const PackageGraph *graph,
                   const EntryPoints *entries)
{
    Arena *arena = loader->arena;
    RemedySearch search = {arena,   plan,
                           *loader, all_faults(arena, entries, NEED_UNSEEN),
                           {0},     split_search_path(arena, loader->library_path, ":;")};
    if (!search.faults.count)
        return;
    EACH (fault, &search.faults)
        map_add(arena, &search.fault_keys, key_of(arena, *fault));
    look_elsewhere(&search, graph ? graph->environment : NULL);
    if (graph)
        find_supplies(graph, entries);
    else
        look_around_loose_files(&search);
    try_dropping(&search, entries);
    try_adding(&search);
}
