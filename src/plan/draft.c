#include "plan/draft.h"

#include <string.h>

#include "base/path.h"
#include "plan/imports.h"
#include "scan/installed.h"
#include "scan/python_modules.h"
#include "tables/libraries.h"

static const ImportTrace *trace_once(Planner *planner, Map *known, const PackageNode *node,
                                     ImportTrace follow(NameResolver *, const PackageNode *))
{
    const char *key = str_address(planner->arena, node);
    ImportTrace *trace = map_get(known, key);
    if (!trace) {
        trace = NEW(planner->arena, ImportTrace);
        if (!node->framework)
            *trace = follow(planner->resolver, node);
        map_put(planner->arena, known, key, trace);
    }
    return trace;
}

const ImportTrace *import_trace_of(Planner *planner, const PackageNode *node)
{
    return trace_once(planner, &planner->traces, node, trace_import);
}

const ImportTrace *later_uses_of(Planner *planner, const PackageNode *node)
{
    return trace_once(planner, &planner->later_uses, node, trace_later_uses);
}

CachedFile *draft_placeholder(const Draft *draft, const char *path)
{
    CachedFile *file = NEW(draft->planner->arena, CachedFile);
    file->inner_path = path;
    file->binary =
        (Binary){.path = path,
                 .name = environment_shown_name(draft->planner->graph->environment, path),
                 .package = draft->node->package};
    return file;
}

const CachedFile *draft_file_at(const Draft *draft, const char *path)
{
    const CachedFile *file = file_cache_get(draft->planner->graph->files, path);
    return file ? file : draft_placeholder(draft, path);
}

// A damaged or absent file is taken to use a GPU if its package requires a GPU package.
static bool requires_gpu_package(const Draft *draft)
{
    const Profiles *profiles = draft->planner->graph->environment->profiles;
    EACH (requirement, &draft->node->package->requirements) {
        const ProfileFile *profile =
            profile_of_package(profiles, package_key(draft->planner->arena, *requirement));
        if (profile && !strstr(*requirement, "extra") &&
            (profile->general.module || profile->general.role))
            return true;
    }
    return false;
}

bool draft_owns(const Draft *draft, const CachedFile *file)
{
    const Package *package = draft->node->package;
    EACH (rival, &file->binary.rivals)
        if (*rival == package)
            return true;
    return file->binary.package == package;
}

bool draft_file_uses_gpu(const Draft *draft, const CachedFile *file, bool is_named)
{
    GpuEvidence evidence = gpu_use_of(draft->planner->uses, file)->evidence;
    bool is_module = is_named_like_a_module(file->inner_path) || file->binary.is_python_module;
    return evidence >= (is_named || is_module ? GPU_NAMED : GPU_SURE) ||
           ((file->error || !file->binary.size) && requires_gpu_package(draft));
}

Request *draft_add_request(Draft *draft, const CachedFile *file, const Action *action)
{
    Arena *arena = draft->planner->arena;
    if (!map_add(arena, &draft->requested, file->binary.path))
        return NULL;
    Request request = {&file->binary,
                       draft->node->package,
                       draft_file_uses_gpu(draft, file, action != NULL),
                       NEED_UNSEEN,
                       .is_inherited = !draft_owns(draft, file),
                       .path = file->inner_path,
                       .may_come_later = true};
    if (action) {
        request.need = action->is_certain ? NEED_ESSENTIAL : NEED_OPTIONAL;
        request.path = action->path;
        request.named_at = action->named_at;
        request.is_caught = action->is_caught;
        request.is_lazy = action->kind == ACTION_IMPORT && action->is_in_function;
        request.is_secondary = action->is_secondary;
    }
    // A glob also matches the builds for other hardware, which are not expected to load.
    if (action && action->is_by_pattern && !request.uses_gpu && !action->is_last_resort)
        request.need = NEED_UNSEEN;
    PUSH(arena, &draft->import->requests, request);
    return &draft->import->requests.items[draft->import->requests.count - 1];
}

void add_imported_files(Draft *draft)
{
    const Actions *actions = &draft->import->actions;
    size_t first_native = 0; // a native module may import others without our seeing it
    while (first_native < actions->count && actions->items[first_native].kind != ACTION_IMPORT)
        first_native++;
    Map surest = {0};
    EACH (action, actions)
        if (action->path)
            map_put(draft->planner->arena, &surest, action->path, action);
    EACH (action, actions) {
        if (!action->path || map_get(&surest, action->path) != action)
            continue;
        bool is_by_name = action->kind == ACTION_DLOPEN;
        const CachedFile *file = is_by_name ? draft_placeholder(draft, action->path)
                                            : draft_file_at(draft, action->path);
        if (!action->is_certain && (is_by_name || !draft_owns(draft, file)))
            continue;
        Request *request = draft_add_request(draft, file, action);
        if (!request)
            continue;
        request->action = action;
        request->loaded_by_import = action->is_certain && draft->node->main_module
                                        ? main_module_name(draft->planner->graph, draft->node)
                                        : NULL;
        request->uses_gpu =
            is_by_name ? library_name(action->path).info != NULL : request->uses_gpu;
        request->may_come_later = (size_t)(action - actions->items) > first_native ||
                                  !action->is_certain || !draft->is_asked_for;
    }
}

static bool is_left_to_judge(const Draft *draft, const CachedFile *file)
{
    return !map_get(&draft->requested, file->binary.path) && !is_vendors_library(file) &&
           draft_file_uses_gpu(draft, file, true);
}

bool has_files_left(const Draft *draft)
{
    const PackageNode *node = draft->node;
    EACH (file, &node->site_files)
        if (is_left_to_judge(draft, *file))
            return true;
    EACH (file, node->is_read_in_full ? &node->site_files : &node->modules)
        if (!map_get(&draft->requested, (*file)->binary.path))
            return true;
    return node->lost_modules.count;
}

void add_later_files(Draft *draft)
{
    const Actions *actions = &later_uses_of(draft->planner, draft->node)->actions;
    for (size_t i = actions->count; i > 0; i--) {
        const Action *action = &actions->items[i - 1];
        if (action->kind != ACTION_IMPORT && action->kind != ACTION_LOAD)
            continue;
        const CachedFile *file = draft_file_at(draft, action->path);
        if (draft_owns(draft, file) && !is_vendors_library(file))
            draft_add_request(draft, file, action);
    }
}

static bool has_twin_for_this_python(const Draft *draft, const char *path)
{
    const PythonModule *module = find_module_at(draft->planner->graph->modules, path);
    // A folder with the module's name may hold only type stubs.
    return module && module->kind != MODULE_ABSENT && module->kind != MODULE_NAMESPACE;
}

static Request *add_absent_twin(Draft *draft, const CachedFile *file)
{
    const char *path = path_for_this_python(draft->planner->graph->environment, file->inner_path);
    Request *request = draft_add_request(draft, draft_placeholder(draft, path), NULL);
    if (request) {
        request->uses_gpu = true;
        request->for_another_python = file->binary.name;
    }
    return request;
}

void add_unnamed_files(Draft *draft)
{
    const PackageNode *node = draft->node;
    bool is_vendors = package_profile(node->package)->role == ROLE_VENDOR_LIBRARIES;
    const CachedFiles *lists[] = {&node->modules, &node->libraries};
    EACH_ROW (list, lists) {
        EACH (file, *list) {
            bool is_module = *list == &node->modules || (*file)->binary.is_python_module;
            if (draft_file_uses_gpu(draft, *file, false) && !is_vendors_library(*file) &&
                (is_module || !(is_vendors || gpu_use_of(draft->planner->uses, *file)->is_linked)))
                draft_add_request(draft, *file, NULL);
        }
    }
    EACH (file, &node->for_other_pythons)
        if (is_left_to_judge(draft, *file) && !has_twin_for_this_python(draft, (*file)->inner_path))
            add_absent_twin(draft, *file);
    EACH (path, &node->lost_modules)
        draft_add_request(draft, draft_placeholder(draft, *path), NULL);
    EACH (program, &node->programs)
        if (!is_vendors && draft_file_uses_gpu(draft, *program, false))
            draft_add_request(draft, *program, NULL);
}

bool add_module_of_another_python(Draft *draft, const Strings *stepped)
{
    EACH (file, &draft->node->for_other_pythons) {
        const char *path = (*file)->inner_path;
        if (!strings_contain(stepped, path) || has_twin_for_this_python(draft, path))
            continue;
        Request *request = add_absent_twin(draft, *file);
        if (request)
            request->need = NEED_ESSENTIAL;
        return true;
    }
    return false;
}
