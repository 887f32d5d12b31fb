#include "plan/graph.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "scan/installed.h"

bool has_node(const PackageNodes *nodes, const PackageNode *node)
{
    EACH (each, nodes)
        if (*each == node)
            return true;
    return false;
}

PackageNode *graph_node_of(const PackageGraph *graph, const Package *package)
{
    char key[32];
    snprintf(key, sizeof key, "%p", (const void *)package);
    return map_get(&graph->by_package, key);
}

PackageNode *graph_node_named(const PackageGraph *graph, const char *name)
{
    return map_get(&graph->by_key, package_key(graph->arena, name));
}

PackageNode *graph_owner(const PackageGraph *graph, const char *path, const char **top)
{
    char head[PATH_MAX];
    snprintf(head, sizeof head, "%s", path);
    for (char *end = head + strlen(head); end && end > head; end = strrchr(head, '/')) {
        *end = '\0';
        PackageNode *node = map_get(&graph->by_top, head);
        for (size_t i = 0; node && top && i < node->top_level_modules.count; i++)
            if (str_equal(node->top_level_modules.items[i], head))
                *top = node->top_level_modules.items[i];
        if (node)
            return node;
    }
    return NULL;
}
