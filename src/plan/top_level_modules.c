// Finds each package's top-level modules: the folders and files where an import begins.
#include "plan/graph.h"

#include <string.h>

#include "base/path.h"
#include "scan/installed.h"

// The folder of sys.path that holds the path, or NULL.
static const char *search_folder_of(const PackageGraph *graph, const char *path)
{
    const char *found = NULL;
    EACH (folder, &graph->modules->search_path)
        if (path_below(*folder, path) && (!found || strlen(*folder) > strlen(found)))
            found = *folder;
    return found;
}

// "nvidia" for the folder nvidia/dali.
static const char *top_level_name(Arena *arena, const PackageGraph *graph, const char *top)
{
    const char *folder = search_folder_of(graph, top);
    const char *rest = folder ? path_below(folder, top) : path_name(top);
    return str_slice(arena, rest, strcspn(rest, "/."));
}

const char *main_module_name(const PackageGraph *graph, const PackageNode *node)
{
    const char *folder = search_folder_of(graph, node->main_module);
    const char *rest =
        folder ? path_below(folder, node->main_module) : path_name(node->main_module);
    Strings parts = str_split(graph->arena, str_slice(graph->arena, rest, strcspn(rest, ".")), "/");
    return str_join(graph->arena, &parts, ".");
}

// "nvidia-dali" for the folder nvidia/dali.
static const char *key_of_path(const PackageGraph *graph, const char *path)
{
    const char *folder = search_folder_of(graph, path);
    char *name = str_copy(graph->arena, folder ? path_below(folder, path) : path_name(path));
    name[path_name(name) - name + (ptrdiff_t)strcspn(path_name(name), ".")] = '\0';
    for (char *slash = name; (slash = strchr(slash, '/'));)
        *slash = '-';
    return package_key(graph->arena, name);
}

static bool begins_with_words(const char *text, const char *words)
{
    return *words && str_starts(text, words) && strchr("-", text[strlen(words)]);
}

// The file's outermost package folder, or the file itself if it lies directly on sys.path.
static const char *top_of_file(const PackageGraph *graph, const SiteFile *file)
{
    Arena *arena = graph->arena;
    const char *rest = path_below(file->folder, file->path);
    for (const char *end = strchr(rest, '/'); end; end = strchr(end + 1, '/')) {
        const char *folder = str_slice(arena, file->path, (size_t)(end - file->path));
        const PythonModule *module = find_module_at(graph->modules, folder);
        if (module && module->kind != MODULE_NAMESPACE && strings_contain(&module->folders, folder))
            return folder;
    }
    if (!strchr(rest, '/'))
        return file->path;
    const char *own = path_folder(arena, file->path); // a namespace package, if it has Python
    return sources_below(graph->modules, own).count ? own : NULL;
}

static void add_recorded_tops(const PackageGraph *graph, PackageNode *node)
{
    SCRATCH(scratch, graph->arena);
    Map all = {0};
    EACH (path, &node->package->python_paths)
        map_add(scratch, &all, *path);
    size_t most_words = 0;
    EACH (path, &node->package->python_paths) {
        const char *above = path_folder(scratch, *path);
        while (strlen(above) > 1 && !map_get(&all, above))
            above = path_folder(scratch, above);
        bool is_top = strlen(above) <= 1;
        // A vendor's packages may share a folder, as nvidia/dali does.
        bool may_be_named = is_top || strstr(node->key, path_name(*path));
        const char *key = may_be_named ? key_of_path(graph, *path) : "";
        if (begins_with_words(node->key, key) && strlen(key) > most_words) {
            most_words = strlen(key);
            node->main_module = *path;
        }
        if (is_top && !is_named_like_a_side_folder(path_name(*path)))
            PUSH(graph->arena, &node->top_level_modules, *path);
    }
    if (node->main_module)
        strings_add_new(graph->arena, &node->top_level_modules, node->main_module);
}

static void add_tops_of_files(PackageGraph *graph)
{
    Arena *arena = graph->arena;
    Map seen = {0};
    EACH (site_file, &graph->environment->site_files) {
        CachedFile *file = file_cache_get(graph->files, site_file->path);
        const char *top = file ? top_of_file(graph, site_file) : NULL;
        if (!top || !map_add(arena, &seen, file->binary.path))
            continue;
        PackageNode *node =
            graph_node_of(graph, environment_owner(graph->environment, site_file->path));
        if (!is_named_like_a_side_folder(path_name(top)))
            strings_add_new(arena, &node->top_level_modules, top);
        CachedFiles *files = map_get_or_add(arena, &graph->files_by_top, top, sizeof *files);
        PUSH(arena, files, file);
    }
}

static void choose_main_module(const PackageGraph *graph, PackageNode *node)
{
    Strings named = {0}, public = {0};
    for (size_t i = 0; !node->main_module && i < node->top_level_modules.count; i++) {
        const char *top = node->top_level_modules.items[i], *name = path_name(top);
        const char *key =
            package_key(graph->arena, str_slice(graph->arena, name, strcspn(name, ".")));
        if (*key && strstr(node->key, key))
            PUSH(graph->arena, &named, top);
        if (name[0] != '_')
            PUSH(graph->arena, &public, top);
    }
    const Strings *lists[] = {&named, &public, &node->top_level_modules};
    EACH_ROW (list, lists)
        if (!node->main_module && (*list)->count == 1)
            node->main_module = (*list)->items[0];
}

static bool is_shadowed(const PackageGraph *graph, const PackageNode *node)
{
    const char *folder = node->main_module ? search_folder_of(graph, node->main_module) : NULL;
    if (!folder)
        return false;
    const PythonModule *found =
        find_top_module(graph->modules, top_level_name(graph->arena, graph, node->main_module));
    return found && found->kind != MODULE_NAMESPACE && !path_below(folder, found->path);
}

void find_top_level_modules(PackageGraph *graph)
{
    Arena *arena = graph->arena;
    // A shared folder belongs to the package whose record lists its __init__.py.
    EACH (node, &graph->nodes) {
        add_recorded_tops(graph, *node);
        EACH (top, &(*node)->top_level_modules)
            if (!map_get(&graph->by_top, *top) || !(*node)->package->is_conda_record)
                map_put(arena, &graph->by_top, *top, *node);
    }
    add_tops_of_files(graph);
    EACH (node, &graph->nodes) {
        EACH (top, &(*node)->top_level_modules)
            if (!map_get(&graph->by_top, *top))
                map_put(arena, &graph->by_top, *top, *node);
        choose_main_module(graph, *node);
        (*node)->is_shadowed = graph->modules->search_path.count > 1 && is_shadowed(graph, *node);
    }
}
