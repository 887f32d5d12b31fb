// Which packages a question is about, and which of them the user asked for.
#include "plan/planner.h"

#include "base/path.h"
#include "plan/graph.h"

static bool has_files_in(const PackageNode *node, const char *scope)
{
    EACH (file, &node->all_files)
        if (path_is_within(scope, (*file)->inner_path))
            return true;
    EACH (top, &node->top_level_modules)
        if (path_is_within(scope, *top))
            return true;
    return false;
}

// pip marks what the user asked for. After `pip install -r` of a freeze, every package has the
// mark, so the marks are ignored.
static bool has_requested_markers(const PackageNodes *nodes)
{
    enum { FEWEST_OF_A_LIST = 20 };
    size_t required = 0, marked = 0;
    EACH (node, nodes) {
        required += (*node)->is_required;
        marked += (*node)->is_required && (*node)->package->is_requested;
    }
    return required < FEWEST_OF_A_LIST || 10 * marked < 9 * required;
}

// The packages that nothing requires or that the installer marked. Among packages that only require
// each other, a framework comes first: torch 2.0 and Triton do so.
PackageNodes roots_among(Arena *arena, const PackageNodes *nodes)
{
    enum { UNREQUIRED, FRAMEWORKS_LEFT, ALL_LEFT };
    SCRATCH(scratch, arena);
    bool uses_marks = has_requested_markers(nodes);
    PackageNodes roots = {0}, reached = {0};
    Map seen = {0};
    size_t next = 0;
    for (int round = UNREQUIRED; round <= ALL_LEFT; round++) {
        EACH (node, nodes) {
            bool is_root = round == UNREQUIRED ? !(*node)->is_required ||
                                                     (uses_marks && (*node)->package->is_requested)
                                               : !map_get(&seen, str_address(scratch, *node)) &&
                                                     (round == ALL_LEFT || (*node)->framework);
            if (!is_root)
                continue;
            PUSH(arena, &roots, *node);
            PUSH(scratch, &reached, *node);
        }
        for (; next < reached.count; next++)
            if (map_add(scratch, &seen, str_address(scratch, reached.items[next])))
                APPEND(scratch, &reached, &reached.items[next]->required);
    }
    return roots;
}

static PackageNodes named_nodes(const PackageGraph *graph, const Strings *names)
{
    PackageNodes nodes = {0};
    EACH (name, names)
        if (graph_node_named(graph, *name))
            PUSH(graph->arena, &nodes, graph_node_named(graph, *name));
    return nodes;
}

PackageNodes nodes_in_scope(const Planner *planner, const Scope *scope)
{
    if (scope->packages.count)
        return named_nodes(planner->graph, &scope->packages);
    PackageNodes nodes = {0};
    EACH (node, &planner->graph->nodes) {
        bool is_unused_alternative =
            (*node)->is_shadowed || is_for_another_cuda(planner->graph, *node);
        bool is_there =
            !scope->path || has_files_in(*node, scope->path) ||
            (!scope->is_part && str_equal((*node)->package->found_through, ON_PYTHON_PATH));
        if (is_there && (scope->is_part || !is_unused_alternative))
            PUSH(planner->arena, &nodes, *node);
    }
    return nodes;
}

bool belongs_to_system(const PackageGraph *graph, const PackageNode *node)
{
    EACH (folder, &graph->environment->search_path)
        if (str_equal(folder->added_by, IN_SYSTEM_PACKAGES) && has_files_in(node, folder->path))
            return true;
    return false;
}
