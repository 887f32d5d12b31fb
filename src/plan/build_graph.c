// Sorts an environment's files by package, and links the packages.
#include "plan/gpu_use.h"

#include <string.h>

#include "base/path.h"
#include "scan/installed.h"
#include "tables/libraries.h"

static PackageNode *node_for(PackageGraph *graph, Package *package)
{
    Arena *arena = graph->arena;
    PackageNode *node = graph_node_of(graph, package);
    if (node)
        return node;
    node = NEW(arena, PackageNode);
    *node = (PackageNode){package, graph->nodes.count, package_key(arena, package->name)};
    map_put(arena, &graph->by_package, str_format(arena, "%p", (const void *)package), node);
    if (map_get(&graph->environment->package_by_key, node->key) == package)
        map_put(arena, &graph->by_key, node->key, node);
    PUSH(arena, &graph->nodes, node);
    return node;
}

// A file that cannot be read may hold GPU code, so it is listed.
static void note_unread(Environment *environment, const char *path, const CachedFile *file)
{
    Arena *arena = environment->arena;
    if (!file)
        PUSH(arena, &environment->unread,
             {path, environment_shown_name(environment, path),
              error_new(arena, ERROR_UNREADABLE, "is not a regular file"),
              !files_real_path(arena, environment->files, path), true});
    else if (file->error && !file->is_foreign)
        PUSH(arena, &environment->unread,
             {file->binary.path, file->binary.name, file->error, false,
              file->error->code != ERROR_UNREADABLE});
}

static void sort_site_file(PackageGraph *graph, Map *seen, const char *path)
{
    Arena *arena = graph->arena;
    Environment *environment = graph->environment;
    CachedFile *file = file_cache_get(graph->files, path);
    PackageNode *node = node_for(graph, environment_owner(environment, path));
    if (file && !map_add(arena, seen, file->binary.path)) // a file may have several names
        return;
    note_unread(environment, path, file);
    if (file)
        PUSH(arena,
             is_for_another_python(environment, path) ? &node->for_other_pythons
             : is_named_like_a_module(path)           ? &node->modules
                                                      : &node->libraries,
             file);
}

static void sort_claimed_file(PackageGraph *graph, Map *seen, const char *path)
{
    Arena *arena = graph->arena;
    Environment *environment = graph->environment;
    PackageNode *node = node_for(graph, environment_owner(environment, path));
    if (strstr(path_name(path), ".so")) {
        bool is_lost = is_named_like_a_module(path) && strstr(path, "-packages/") &&
                       !is_for_another_python(environment, path) &&
                       !files_has_file(arena, environment->files, path);
        PUSH(arena, is_lost ? &node->lost_modules : &node->other_libraries, path);
        return;
    }
    CachedFile *file = str_ends(path, ".pth") ? NULL : file_cache_get(graph->files, path);
    if (file && !file->error && file->binary.kind == BINARY_PROGRAM &&
        map_add(arena, seen, file->binary.path))
        PUSH(arena, &node->programs, file);
}

static void join_file_lists(Arena *arena, PackageNode *node)
{
    const CachedFiles *lists[] = {&node->modules, &node->libraries, &node->for_other_pythons,
                                  &node->programs};
    EACH_ROW (list, lists)
        APPEND(arena, &node->all_files, *list);
    node->native_files =
        (CachedFiles){node->all_files.items, node->modules.count + node->libraries.count};
    node->site_files =
        (CachedFiles){node->all_files.items, node->all_files.count - node->programs.count};
}

static void list_libraries(PackageGraph *graph)
{
    Arena *arena = graph->arena;
    const Environment *environment = graph->environment;
    Map seen = {0};
    EACH (file, &environment->site_files) {
        const char *folder = path_folder(arena, file->path);
        if (!str_starts(path_name(file->path), "lib") || !map_add(arena, &seen, folder))
            continue;
        PUSH(arena, &graph->library_folders, folder);
        if (profiles_name_library_folder(environment->profiles,
                                         path_below(file->folder, file->path)))
            PUSH(arena, &graph->wheel_folders, folder);
    }
    EACH (node, &graph->nodes)
        APPEND(arena, &graph->libraries, &(*node)->libraries);
    EACH (library, &graph->libraries)
        PUSH(arena, &graph->library_names, path_name((*library)->inner_path));
}

// The sonames that some package links and does not bring itself.
static Map foreign_needs(const PackageGraph *graph, Arena *scratch)
{
    Map needs = {0};
    EACH (node, &graph->nodes) {
        Map own = {0};
        EACH (library, &(*node)->libraries)
            map_add(scratch, &own, path_name((*library)->inner_path));
        EACH (file, &(*node)->native_files)
            EACH (needed, &(*file)->links.needed)
                if (!map_get(&own, *needed))
                    map_add(scratch, &needs, *needed);
    }
    return needs;
}

static bool has_files_that_matter(const PackageGraph *graph, const PackageNode *node,
                                  const Map *needs)
{
    EACH (file, &node->site_files) {
        const char *soname = (*file)->links.soname;
        if (shows_gpu_use(*file) || map_get(needs, path_name((*file)->inner_path)) ||
            (soname && map_get(needs, soname)))
            return true;
        EACH (needed, &(*file)->links.needed)
            if (profile_of_library(graph->environment->profiles, *needed))
                return true;
    }
    const Profile *profile = package_profile(node->package);
    return node->framework || profile->role == ROLE_DRIVER_BINDING || profile->uses_gpu;
}

// auditwheel's copies lie in NAME.libs, and serve only their own package.
static bool has_public_library(const PackageNode *node)
{
    EACH (library, &node->libraries)
        if (!strstr((*library)->inner_path, ".libs/"))
            return true;
    return false;
}

// Marks the packages whose files use a GPU or serve such files, and all that require them.
static void mark_gpu_relatives(PackageGraph *graph)
{
    SCRATCH(scratch, graph->arena);
    Map needs = foreign_needs(graph, scratch);
    PackageNodes marked = {0};
    EACH (node, &graph->nodes) {
        (*node)->is_read_in_full = package_profile((*node)->package)->role &&
                                   (*node)->modules.count &&
                                   !has_files_that_matter(graph, *node, &(Map){0});
        (*node)->may_lead_to_native_code =
            (*node)->is_read_in_full || has_files_that_matter(graph, *node, &needs);
        if ((*node)->may_lead_to_native_code)
            PUSH(scratch, &marked, *node);
    }
    size_t with_own_files = marked.count;
    for (size_t i = 0; i < marked.count; i++) {
        EACH (user, &marked.items[i]->users) {
            if (!(*user)->may_lead_to_native_code)
                PUSH(scratch, &marked, *user);
            (*user)->may_lead_to_native_code = true;
        }
    }
    // A library that nothing links may still give symbols, as apache-tvm-ffi's does by RTLD_GLOBAL.
    for (size_t i = 0; i < with_own_files; i++)
        EACH (other, &marked.items[i]->required)
            (*other)->may_lead_to_native_code |= has_public_library(*other);
}

// False if `cuda` is of another major than the release that was seen before.
static bool note_cuda(Version *seen, Version cuda)
{
    bool agrees = !cuda.count || !seen->count || seen->part[0] == cuda.part[0];
    *seen = seen->count ? *seen : cuda;
    return agrees;
}

static Version environment_cuda(const PackageGraph *graph)
{
    Version of_frameworks = {0}, of_bindings = {0}, of_runtimes = {0};
    bool frameworks_agree = true, runtimes_agree = true;
    EACH (node, &graph->nodes) {
        const Package *package = (*node)->package;
        const Profile *profile = package_profile(package);
        frameworks_agree &= note_cuda(&of_frameworks, package->build.cuda);
        if (profile->role == ROLE_DRIVER_BINDING && package->version)
            note_cuda(&of_bindings, version_cut(version_scan(package->version, NULL), 1));
        EACH (library, &(*node)->libraries) {
            const char *name = path_name((*library)->inner_path);
            if (profile->role == ROLE_VENDOR_LIBRARIES && str_starts(name, "libcudart.so."))
                runtimes_agree &= note_cuda(&of_runtimes, library_name_cuda(library_name(name)));
        }
    }
    if (of_frameworks.count)
        return frameworks_agree ? of_frameworks : (Version){0};
    return of_bindings.count ? of_bindings : runtimes_agree ? of_runtimes : (Version){0};
}

PackageGraph *graph_create(Environment *environment, FileCache *files)
{
    Arena *arena = environment->arena;
    environment->files = files;
    files->future_links = environment->future_links;
    PackageGraph *graph = NEW(arena, PackageGraph);
    *graph = (PackageGraph){arena,
                            environment,
                            files,
                            module_finder_create(environment),
                            read_frameworks(environment, files),
                            .nodes = {0}};
    EACH (installed, &graph->frameworks)
        node_for(graph, installed->package)->framework = installed;
    Map seen = {0};
    EACH (file, &environment->site_files)
        sort_site_file(graph, &seen, file->path);
    EACH (path, &environment->claimed)
        if (!map_get(&environment->site_file_at, *path))
            sort_claimed_file(graph, &seen, *path);
    EACH (package, &environment->packages)
        node_for(graph, *package);
    EACH (node, &graph->nodes)
        join_file_lists(arena, *node);
    graph->cuda = environment_cuda(graph);
    list_libraries(graph);
    find_top_level_modules(graph);
    link_requirements(graph);
    mark_gpu_relatives(graph);
    return graph;
}
