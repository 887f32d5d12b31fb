// Which installed packages require which.
#include <string.h>

#include "base/python_packaging.h"
#include "plan/graph.h"

MarkerEnvironment marker_environment(const PackageGraph *graph, const PackageNode *node)
{
    const Environment *environment = graph->environment;
    const CachedFile *python =
        environment->interpreter ? file_cache_get(graph->files, environment->interpreter) : NULL;
    return (MarkerEnvironment){
        .python = environment->python ? version_scan(environment->python + strlen("python"), NULL)
                                      : (Version){0},
        .cpu = python ? cpu_name(python->binary.cpu) : NULL,
        .extras = node->extras,
    };
}

static void add_node(Arena *arena, PackageNodes *nodes, PackageNode *node)
{
    if (!has_node(nodes, node))
        PUSH(arena, nodes, node);
}

// `changed` gets each package of which this node asks a new extra.
static void link_node(PackageGraph *graph, PackageNode *node, PackageNodes *changed)
{
    enum { MAX_REQUIREMENTS = 4096, MAX_EXTRAS = 256 };
    Arena *arena = graph->arena;
    SCRATCH(scratch, arena);
    MarkerEnvironment here = marker_environment(graph, node);
    const Strings *lines = &node->package->requirements;
    for (size_t i = 0; i < MIN(lines->count, MAX_REQUIREMENTS); i++) {
        PackageNode *other = map_get(&graph->by_key, package_key(scratch, lines->items[i]));
        PythonRequirement requirement = {0};
        if (!other)
            continue;
        other = other->python_record ? other->python_record : other;
        if (!node->package->is_conda_record)
            python_requirement_parse(scratch, lines->items[i], &requirement);
        bool is_extra = requirement.marker && strstr(requirement.marker, "extra");
        if (python_marker_holds(scratch, requirement.marker, &here) == ANSWER_NO) {
            if (is_extra)
                add_node(arena, &node->optional, other);
            continue;
        }
        other->is_required |= other != node;
        node->breaks_a_pin |=
            python_version_satisfies(other->package->version, requirement.specifiers) == ANSWER_NO;
        other->package->is_pinned |= requirement.specifiers && strstr(requirement.specifiers, "==");
        add_node(arena, &node->required, other);
        if (!is_extra)
            add_node(arena, &node->required_without_extras, other);
        EACH (extra, &requirement.extras) {
            if (strings_contain(&other->extras, *extra) || other->extras.count >= MAX_EXTRAS)
                continue;
            PUSH(arena, &other->extras, str_copy(arena, *extra));
            add_node(arena, changed, other);
        }
    }
}

// Makes conda's record a requirement of the wheel's record, so that the requirements of both count.
static void join_records(PackageGraph *graph, const Package *wheel, const Package *conda)
{
    if (wheel->is_conda_record || !conda->is_conda_record || wheel->installer != conda->installer)
        return;
    PackageNode *own = graph_node_of(graph, conda), *python = graph_node_of(graph, wheel);
    own->python_record = python;
    own->is_required = true;
    add_node(graph->arena, &python->required, own);
}

// Two records are of one package if they list the same native file, or have the same name.
static void join_conda_records(PackageGraph *graph)
{
    const Environment *environment = graph->environment;
    EACH (file, &environment->site_files) {
        const Claim *claim = map_get(&environment->claims, file->path);
        if (claim && claim->next)
            join_records(graph, claim->package, claim->next->package);
    }
    EACH (node, &graph->nodes) {
        const PackageNode *namesake = map_get(&graph->by_key, (*node)->key);
        if (namesake)
            join_records(graph, namesake->package, (*node)->package);
    }
}

void link_requirements(PackageGraph *graph)
{
    PackageNodes due = {0};
    join_conda_records(graph);
    EACH (node, &graph->nodes)
        if (!(*node)->is_shadowed)
            PUSH(graph->arena, &due, *node);
    enum { MAX_ROUNDS = 8 }; // of extras that ask for further extras
    for (int round = 0; round < MAX_ROUNDS; round++) {
        PackageNodes changed = {0};
        EACH (node, &due)
            link_node(graph, *node, &changed);
        due = changed;
    }
    EACH (node, &graph->nodes) {
        const PackageNodes *lists[] = {&(*node)->required, &(*node)->optional};
        EACH_ROW (list, lists)
            EACH (other, *list)
                PUSH(graph->arena, &(*other)->users, *node);
    }
}

PackageNodes requirement_closure(Arena *arena, const PackageNode *node)
{
    SCRATCH(scratch, arena);
    PackageNodes closure = {0};
    Map seen = {0};
    PUSH(arena, &closure, (PackageNode *)node);
    map_add(scratch, &seen, node->key);
    for (size_t i = 0; i < closure.count; i++)
        EACH (other, &closure.items[i]->required)
            if (map_add(scratch, &seen, (*other)->key))
                PUSH(arena, &closure, *other);
    return closure;
}
