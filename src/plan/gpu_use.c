#include "plan/gpu_use.h"

#include "base/path.h"
#include "base/text.h"
#include "tables/libraries.h"

enum { MAX_LINK_DEPTH = 64 };

GpuUses *gpu_uses_create(const PackageGraph *graph, const Loader *loader)
{
    GpuUses *uses = NEW(loader->arena, GpuUses);
    *uses = (GpuUses){*loader, graph, {0}};
    return uses;
}

bool is_vendors_library(const CachedFile *file)
{
    return library_name(file->links.soname ? file->links.soname : path_name(file->inner_path)).info;
}

static bool is_or_links_vendors_library(const char *soname, const Strings *needed)
{
    EACH (name, needed)
        if (library_name(*name).info)
            return true;
    return soname && library_name(soname).info;
}

// A Python module that names a vendor's library is taken to be sure to use the GPU.
GpuEvidence binary_evidence(const Binary *binary)
{
    if (binary->has_static_cudart || binary_has_fatbin(binary) ||
        (binary->uses_gpu_library && binary->is_python_module) ||
        is_or_links_vendors_library(binary->soname, &binary->needed))
        return GPU_SURE;
    if (binary->uses_gpu_library && !looks_for_gpu_in_passing(path_name(binary->name)))
        return GPU_NAMED;
    return binary_has_gpu_trace(binary) ? GPU_TRACED : GPU_UNSEEN;
}

GpuEvidence file_evidence(const CachedFile *file)
{
    bool is_in_headers = file->has_fatbin || file->damaged_file_names_gpu_library ||
                         is_or_links_vendors_library(file->links.soname, &file->links.needed);
    return is_in_headers ? GPU_SURE : binary_evidence(&file->binary);
}

void survey_packages(const PackageGraph *graph, const PackageNodes *nodes)
{
    CachedFiles likely_to_load = {0}, others = {0};
    EACH (node, nodes) {
        EACH (file, &(*node)->native_files)
            if (!(*node)->framework && !shows_gpu_use(*file))
                PUSH(graph->arena, (*node)->may_lead_to_native_code ? &likely_to_load : &others,
                     *file);
    }
    file_cache_scan_all(graph->files, &likely_to_load); // so that their symbols are read only once
    file_cache_survey_all(graph->files, &others);
}

static void absorb(GpuUse *use, const GpuUse *part)
{
    use->evidence = MAX(use->evidence, part->evidence);
    use->framework = use->framework ? use->framework : part->framework;
    if (part->kernels && (!use->kernels || part->kernels->binary.size > use->kernels->binary.size))
        use->kernels = part->kernels;
}

static GpuUse *use_of(GpuUses *uses, const CachedFile *file, const LoadedFile *place, int depth);

// Linking a framework is not using a GPU, unless it is a part that only GPU builds have.
static void follow_link(GpuUses *uses, GpuUse *use, const char *name, const LoadedFile *asker,
                        int depth)
{
    const Profile *framework = profile_of_library(uses->loader.profiles, name);
    if (framework) {
        use->framework = framework;
        if (framework->gpu_libraries &&
            safe_fnmatch(framework->gpu_libraries, name, FNM_EXTMATCH) == 0)
            use->evidence = GPU_SURE;
    }
    if (framework || library_name(name).info || depth >= MAX_LINK_DEPTH)
        return;
    Found found = loader_search(&uses->loader, name, asker, NULL);
    if (!found.file && uses->graph)
        found =
            loader_search_folders(&uses->loader, name, &uses->graph->library_folders, VIA_PACKAGE);
    if (!found.file)
        return;
    if (!uses->graph) // nothing has surveyed the links of a loose file
        file_cache_scan(uses->loader.files, found.file);
    found.place.requester = asker;
    found.place.binary = &found.file->binary;
    GpuUse *part = use_of(uses, found.file, &found.place, depth + 1);
    part->is_linked = true;
    absorb(use, part);
}

static GpuUse *use_of(GpuUses *uses, const CachedFile *file, const LoadedFile *place, int depth)
{
    Arena *arena = uses->loader.arena;
    const Binary *binary = &file->binary;
    GpuUse *use = map_get(&uses->uses, binary->path);
    if (use)
        return use;
    use = NEW(arena, GpuUse);
    map_put(arena, &uses->uses, binary->path, use);
    bool has_kernels = file->has_fatbin || binary_has_fatbin(binary);
    use->evidence = file_evidence(file);
    use->kernels = has_kernels && !is_vendors_library(file) ? file : NULL;
    EACH (name, &file->links.needed)
        follow_link(uses, use, *name, place, depth);
    return use;
}

const GpuUse *gpu_use_of(GpuUses *uses, const CachedFile *file)
{
    return use_of(uses, file, &(LoadedFile){.path = file->inner_path, .binary = &file->binary}, 0);
}
