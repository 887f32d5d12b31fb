// Finds the package that supplies each absent library, and what else installing it would change.
#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "load/load.h"
#include "tables/libraries.h"
#include "tables/suppliers.h"

Version cuda_built_for(const Binary *binary)
{
    if (binary->package && binary->package->build.cuda.count)
        return binary->package->build.cuda;
    EACH (needed, &binary->needed)
        if (library_name_cuda(library_name(*needed)).count)
            return library_name_cuda(library_name(*needed));
    return binary_toolkit(binary);
}

// The CUDA release that the files on the way to the missing library were built for.
static Version cuda_wanted(const PackageGraph *graph, const LoadFault *fault)
{
    for (const LoadedFile *file = fault->requester; file; file = file->requester)
        if (cuda_built_for(file->binary).count)
            return cuda_built_for(file->binary);
    return graph->cuda;
}

// A package that requires the installed release of the supplier, which an install would replace.
static const Package *broken_by(const PackageGraph *graph, const char *supplier)
{
    const PackageNode *installed = graph_node_named(graph, supplier);
    PythonRequirement wanted;
    if (!installed || !python_requirement_parse(graph->arena, supplier, &wanted) ||
        python_version_satisfies(installed->package->version, wanted.specifiers) != ANSWER_NO)
        return NULL;
    EACH (user, &installed->users)
        EACH (required, &(*user)->required)
            if (*required == installed)
                return (*user)->package;
    return NULL;
}

static bool lists_folder(Arena *arena, const char *list, const char *origin, const char *folder)
{
    Strings entries = str_split(arena, list ? list : "", ":");
    EACH (entry, &entries) {
        const char *rest = **entry == '$' ? *entry + strcspn(*entry, "/") : NULL;
        if (str_equal(path_collapse(arena, rest ? str_format(arena, "%s%s", origin, rest) : *entry),
                      folder))
            return true;
    }
    return false;
}

static bool loader_would_look(const PackageGraph *graph, const LoadFault *fault, const char *folder)
{
    Arena *arena = graph->arena;
    for (const LoadedFile *file = fault->requester; file;
         file = file->opened_at_run_time ? NULL : file->requester) {
        const Links *links = &cached_file_of(file->binary)->links;
        const char *list =
            file == fault->requester && links->runpath ? links->runpath : links->rpath;
        if (lists_folder(arena, list, path_folder(arena, file->path), folder))
            return true;
    }
    return lists_folder(arena, files_variable(graph->files, "LD_LIBRARY_PATH"), "", folder);
}

// Whether the package is a framework that finds libraries in NVIDIA's wheels with no helper call.
static bool package_would_look(const PackageGraph *graph, const Package *package)
{
    const PackageNode *node = graph_node_of(graph, package);
    return node && node->framework && node->framework->uses_wheels &&
           !node->package->profile->wheels.helper;
}

static void find_supply(const PackageGraph *graph, const Package *user, LoadFault *fault)
{
    Arena *arena = graph->arena;
    const Environment *environment = graph->environment;
    Installer installer = user ? user->installer : environment->installer;
    Version cuda = cuda_wanted(graph, fault);
    fault->supplier = supplier_of(arena, fault->name, cuda, installer);
    if (!fault->supplier || installer == INSTALLER_CONDA || installer == INSTALLER_PIXI ||
        !environment->site_folders.count)
        return;
    fault->supplier_breaks = broken_by(graph, fault->supplier);
    const char *folder = path_join(arena, environment->site_folders.items[0],
                                   supplier_wheel_folder(arena, fault->name, cuda));
    if (!loader_would_look(graph, fault, folder) && !package_would_look(graph, user))
        fault->supplier_folder = folder;
}

void find_supplies(const PackageGraph *graph, const EntryPoints *entries)
{
    SCRATCH(scratch, graph->arena);
    Map seen = {0};
    EACH (entry, entries)
        EACH (fault, &entry->faults)
            if ((*fault)->kind == FAULT_MISSING && !entry->request->is_inherited &&
                map_add(scratch, &seen, str_address(scratch, *fault)))
                find_supply(graph, entry->request->package, *fault);
}
