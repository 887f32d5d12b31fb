#include "find/find.h"

#include "find/steps.h"
#include "find/versions.h"
#include "tables/components.h"

// TensorFlow's `cuda` stands for the whole toolkit, and its versions come from variables.
static const Error *add_tensorflow_needs(Arena *arena, const Host *host, FindRequest *request)
{
    bool is_valid = request_names_any(request);
    EACH_COMPONENT (component) {
        const ComponentInfo *info = component_info(component);
        is_valid &= !request->named[component] || component == COMPONENT_CUDA ||
                    (!info->in_toolkit && info->tensorflow_digits);
        if (info->in_toolkit && (info->tensorflow_digits || component == COMPONENT_NVCC ||
                                 component == COMPONENT_CUPTI))
            request->named[component] = request->named[COMPONENT_CUDA];
        const char *variable =
            str_format(arena, "TF_%s_VERSION", component_variable(arena, component));
        const char *version = host_variable(host, variable);
        if (request->named[component] && info->tensorflow_digits && version && *version)
            TRY(error_about(
                arena, variable,
                request_add(arena, request, str_format(arena, "%s=%s", info->name, version))));
    }
    return is_valid ? NULL
                    : error_new(arena, ERROR_USAGE,
                                "TensorFlow's format takes any of cuda, cudnn, nccl and tensorrt");
}

static const char *folder_with(Finder *finder, const char *folders, const char *file)
{
    static const Component owners[] = {COMPONENT_NVCC, COMPONENT_CUDA};
    EACH_ROW (owner, owners)
        EACH (folder, finder_expand(finder, finder->discovery->winners[*owner]->prefix, folders))
            if (finder_expand(finder, *folder, file)->count)
                return finder_resolve(finder, *folder);
    return NULL;
}

static void find_tensorflow_extras(Finder *finder)
{
    Discovery *discovery = finder->discovery;
    if (!finder->request->named[COMPONENT_CUDA] || discovery->misses.count)
        return;
    discovery->nvml_dir = folder_with(finder, install_layout.headers, "nvml.h");
    discovery->libdevice_dir = folder_with(finder, install_layout.libdevice, "libdevice*.10.bc");
    if (!discovery->libdevice_dir)
        PUSH(finder->arena, &discovery->misses,
             {COMPONENT_NVCC, str_format(finder->arena, "libdevice*.10.bc was not found in %s",
                                         discovery->winners[COMPONENT_NVCC]->prefix)});
}

static Cpu system_cpu(Linker *linker)
{
    const CachedFile *shell = file_cache_get(&linker->files, "/bin/sh");
    return shell ? shell->binary.cpu : CPU_NONE;
}

// CUDA and cuDNN are looked for even when they are not named, because the others must fit them.
static ComponentSet components_to_seek(const FindRequest *request)
{
    ComponentSet wanted = only(COMPONENT_CUDA);
    EACH_COMPONENT (component)
        if (request->named[component] || !request_names_any(request))
            wanted |= only(component);
    return wanted & only(COMPONENT_TENSORRT) ? wanted | only(COMPONENT_CUDNN) : wanted;
}

const Error *find_installs(Arena *arena, const Host *host, const FindRequest *given,
                           Discovery *discovery)
{
    FindRequest request = *given;
    request.conditions.capacity = request.conditions.count; // force a copy before any addition
    if (request.as_tensorflow)
        TRY(add_tensorflow_needs(arena, host, &request));
    *discovery = (Discovery){.is_for_tensorflow = request.as_tensorflow};
    Finder finder = {arena, host, &request, discovery, .linker = linker_create(arena, host)};
    finder.cpu = system_cpu(finder.linker);
    Places places = list_places(&finder);
    gather_copies(&finder, &places, components_to_seek(&request));
    choose_winners(arena, &request, discovery);
    EACH (miss, &discovery->misses)
        EACH (place, &places)
            if (!discovery->copies[miss->component].count &&
                place->components & only(miss->component))
                note_lone_headers(&finder, place->prefix, miss->component);
    if (request.as_tensorflow)
        find_tensorflow_extras(&finder);
    EACH_COMPONENT (component)
        if (!request.named[component] && request_names_any(&request)) {
            discovery->copies[component] = (Installs){0};
            discovery->winners[component] = NULL;
        }
    return NULL;
}
