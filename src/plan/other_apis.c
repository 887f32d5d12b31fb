// Finds software that reaches a GPU by Vulkan, OpenCL or the like, and so is not CPU-only.
#include "plan/planner.h"

#include "base/path.h"
#include "tables/libraries.h"

static OtherGpuApi used_by(const Binary *binary, const char *title)
{
    bool counts = title && !looks_for_gpu_in_passing(path_name(binary->name));
    return counts ? (OtherGpuApi){title, binary->package, binary->name} : (OtherGpuApi){0};
}

static OtherGpuApi api_of_file(const Binary *binary)
{
    const char *linked = gpu_api_among(&binary->needed);
    return used_by(binary, linked ? linked : binary->other_api);
}

bool links_other_api(const PackageNode *node)
{
    EACH (file, &node->native_files)
        if (used_by(&(*file)->binary, gpu_api_among(&(*file)->links.needed)).title)
            return true;
    return false;
}

OtherGpuApi other_api_of_loose_files(const Inventory *inventory)
{
    OtherGpuApi api = {0};
    EACH (binary, &inventory->binaries)
        api = api.title ? api : api_of_file(*binary);
    return api;
}

static OtherGpuApi api_opened_by(const PackageNode *node, const Actions *actions)
{
    EACH (action, actions)
        if (action->kind == ACTION_DLOPEN && gpu_api_of_library(action->path))
            return (OtherGpuApi){gpu_api_of_library(action->path), node->package, action->named_at};
    return (OtherGpuApi){0};
}

OtherGpuApi other_api_of_package(Planner *planner, const PackageNode *node, bool is_root)
{
    CachedFiles files = {0};
    APPEND(planner->arena, &files, is_root ? &node->all_files : &node->native_files);
    for (size_t i = 0; is_root && i < node->other_libraries.count; i++) {
        CachedFile *file = file_cache_get(planner->graph->files, node->other_libraries.items[i]);
        if (file)
            PUSH(planner->arena, &files, file);
    }
    file_cache_scan_all(planner->graph->files, &files);
    OtherGpuApi api = {0};
    EACH (file, &files)
        api = api.title ? api : api_of_file(&(*file)->binary);
    if (!api.title && is_root)
        api = api_opened_by(node, &import_trace_of(planner, node)->actions);
    if (!api.title && is_root)
        api = api_opened_by(node, &later_uses_of(planner, node)->actions);
    return api;
}
