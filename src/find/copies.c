// Lists the copies of the components that each place holds.
#include <string.h>

#include "base/path.h"
#include "find/steps.h"
#include "find/versions.h"
#include "tables/components.h"

// NULL if that file is listed already, or cannot be.
static Install *add_copy(Finder *finder, const Place *place, Component component, const char *path)
{
    Arena *arena = finder->arena;
    Installs *copies = &finder->discovery->copies[component];
    const char *real = finder_resolve(finder, path);
    if (!real || !host_has_file(arena, finder->host, real) ||
        !map_add(arena, &finder->seen_files, str_format(arena, "%d%s", component, real)))
        return NULL;
    if (copies->count == MAX_COPIES) {
        finder_pass_over(finder, path,
                         str_format(arena, "is past the limit of %d copies", MAX_COPIES));
        return NULL;
    }
    const Origin *origin = origin_of(finder, place->prefix);
    Install *install = NEW(arena, Install);
    // Keep a link that leads out of its folder unresolved, since the library's other parts lie
    // beside the link.
    bool stays = str_equal(path_folder(arena, real), path_folder(arena, path));
    *install = (Install){component,
                         .library = stays ? real : path,
                         .prefix = place->prefix,
                         .home = origin->home,
                         .source = origin->source,
                         .found_by = place->found_by,
                         .rank = place->rank,
                         .is_preferred = place->is_preferred,
                         .is_explicit = place->is_explicit};
    PUSH(arena, copies, install);
    return install;
}

// Which driver a program gets is the loader's choice, and no variable of a build changes that.
static void place_driver(Finder *finder, Install *install, const CachedFile *file)
{
    const FindRequest *request = finder->request;
    Loader *loader = linker_loader(finder->linker, file->binary.cpu);
    bool was_typed = install->is_preferred || request->paths.count;
    if (file_cache_is_driver_stub(&finder->linker->files, file))
        install->fault = "is a stub for linking, not a driver";
    else if (!was_typed && loader_search(loader, "libcuda.so.1", NULL, NULL).file == file)
        install->rank = 0;
    else if (!was_typed && str_ends(path_folder(finder->arena, install->library), "compat"))
        install->fault = "is a compatibility driver that the loader does not load";
}

static void add_library(Finder *finder, const Place *place, Component component, const char *path)
{
    Arena *arena = finder->arena;
    const CachedFile *file = file_cache_get(&finder->linker->files, path);
    if (file && file->error) {
        finder_pass_over(finder, path, file->error->message);
        return;
    }
    Install *install = add_copy(finder, place, component, path);
    if (!install || !file)
        return;
    if (component == COMPONENT_ROCM) {
        read_rocm_facts(finder, install);
    } else {
        read_library_facts(finder, install, file);
        attach_headers(finder, install);
    }
    if (component == COMPONENT_DRIVER)
        place_driver(finder, install, file);
    if (finder->cpu && file->binary.cpu != finder->cpu)
        install->fault = str_format(arena, "built for %s, and this system is %s",
                                    cpu_name(file->binary.cpu), cpu_name(finder->cpu));
}

static void add_libraries(Finder *finder, const Place *place, Component component,
                          const char *folder, const Strings *names)
{
    Strings stems = str_split(finder->arena, component_info(component)->stems, " ");
    bool has_one = false;
    for (size_t i = 0; i < stems.count && !has_one; i++)
        EACH (name, names)
            if (is_library_file(*name, stems.items[i])) {
                has_one = true;
                add_library(finder, place, component, path_join(finder->arena, folder, *name));
            }
}

static void search_folder(Finder *finder, const Place *place, ComponentSet wanted,
                          const char *folder)
{
    Strings names = {0};
    folder = finder_resolve(finder, folder);
    if (!folder || str_equal(path_name(folder), "stubs")) // stubs have the names, but no code
        return;
    EACH (name, finder_list(finder, folder))
        if (may_be_component_file(*name))
            PUSH(finder->arena, &names, *name);
    EACH_COMPONENT (component)
        if (names.count && wanted & only(component))
            add_libraries(finder, place, component, folder, &names);
}

static void search_programs(Finder *finder, const Place *place)
{
    EACH (folder, finder_expand(finder, place->prefix, install_layout.programs)) {
        const char *path = path_join(finder->arena, *folder, "nvcc");
        Install *install = host_has_file(finder->arena, finder->host, path)
                               ? add_copy(finder, place, COMPONENT_NVCC, path)
                               : NULL;
        if (install)
            read_nvcc_facts(finder, install);
    }
}

void gather_copies(Finder *finder, const Places *places, ComponentSet wanted)
{
    EACH (place, places) {
        ComponentSet here = wanted & place->components;
        if (here & only(COMPONENT_NVCC))
            search_programs(finder, place);
        if (here && place->only_folder)
            search_folder(finder, place, here, place->only_folder);
        else if (here)
            EACH (folder, finder_expand(finder, place->prefix, install_layout.libraries))
                search_folder(finder, place, here, *folder);
    }
}
