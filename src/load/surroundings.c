// Adds to the loaded entries their conflicts with other packages, and the compilers that they find.
#include "load/load.h"

#include "plan/tools.h"

static bool has_own_kernels(const EntryPoints *entries)
{
    EACH (entry, entries)
        EACH (file, &entry->loaded)
            if ((*file)->binary && (*file)->binary->code_sets.count &&
                !(*file)->binary->library.name)
                return true;
    return false;
}

// Whether a package with kernels requires this one, which then compiles only on request.
static bool serves_package_with_kernels(const PackageNode *node)
{
    for (size_t i = 0; node && i < node->users.count; i++) {
        EACH (file, &node->users.items[i]->native_files)
            if ((*file)->has_fatbin)
                return true;
    }
    return false;
}

// The conflict that would explain why the package's files do not load, or NULL.
static const Conflict *cause_of_faults(const Conflicts *conflicts)
{
    const Conflict *cause = NULL;
    EACH (conflict, conflicts)
        if (conflict->is_built_for && (!cause || conflict->kind == CONFLICT_VERSION))
            cause = conflict;
    return cause;
}

// Drops each absent tool that an unknown system or an unread package may have.
static ToolUses decided_tools(const Places *places, ToolUses uses)
{
    bool may_be_hidden = false;
    EACH (package, &places->graph->environment->packages)
        may_be_hidden |= (*package)->may_hide_gpu_code;
    ToolUses decided = {0};
    EACH (use, &uses)
        if (use->path ||
            !(use->rule.belongs_to == TOOL_OF_ENVIRONMENT ? may_be_hidden
                                                          : places->loader->unknowns.system))
            PUSH(places->graph->arena, &decided, *use);
    return decided;
}

// `entries` are those of one package.
static void add_to_package(Places places, bool only_their_own, const EntryPoints *entries)
{
    const PackageGraph *graph = places.graph;
    const PackageNode *node = graph_node_of(graph, entries->items[0].request->package);
    EntryPoints own = {0};
    EntryPoint *whole = NULL;
    EACH (entry, entries) {
        whole = entry->request->is_whole_package ? entry : whole;
        if (!entry->request->is_inherited)
            PUSH(graph->arena, &own, *entry);
    }
    if (whole && node) {
        places.cuda = node->package->build.cuda.count ? node->package->build.cuda : places.cuda;
        if (whole->request->uses_gpu)
            whole->tools = decided_tools(&places, find_tools(&places, node, &own, only_their_own));
        if (only_their_own) {
            whole->conflicts.count = 0;
        } else {
            find_conflicts(graph, node, &own, &whole->conflicts);
            find_inherited_conflicts(graph, node, entries, &whole->conflicts);
        }
    }
    bool has_kernels = has_own_kernels(&own) || serves_package_with_kernels(node);
    EACH (entry, entries) {
        if (entry->request->is_inherited || entry == whole || only_their_own)
            continue;
        entry->built_for = whole ? cause_of_faults(&whole->conflicts) : NULL;
        if (!package_profile(entry->request->package)->tools.count)
            entry->tools = decided_tools(&places, find_nvrtc_use(&places, entry, has_kernels));
    }
}

void add_surroundings(const PackageGraph *graph, Loader *loader, bool only_their_own,
                      EntryPoints *entries)
{
    Places places = {graph, loader, graph->cuda};
    for (size_t first = 0, end = 0; first < entries->count; first = end) {
        while (end < entries->count &&
               entries->items[end].request->package == entries->items[first].request->package)
            end++;
        add_to_package(places, only_their_own,
                       &(EntryPoints){entries->items + first, end - first, 0});
    }
}
