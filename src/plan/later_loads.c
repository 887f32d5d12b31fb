// What else may be loaded by the time that a package opens a file. Finding out means reading the
// Python of many packages, so it is done only after a load has failed.
#include "plan/draft.h"

#include "plan/imports.h"

void prepare_later_loads(const Draft *draft)
{
    LaterLoads later = {draft->planner, draft->node, draft->follows_later_uses};
    draft->import->later = arena_copy(draft->planner->arena, &later, sizeof later);
}

static void add_imports_of(LaterLoads *later, const PackageNodes *others, Map *seen)
{
    Planner *planner = later->planner;
    EACH (other, others) {
        if (!map_add(planner->arena, seen, (*other)->key))
            continue;
        if ((*other)->framework) {
            PUSH(planner->arena, &later->actions,
                 {ACTION_FRAMEWORK, .framework = (*other)->framework});
        } else if ((*other)->native_files.count) {
            const Actions *actions = &import_trace_of(planner, *other)->actions;
            APPEND(planner->arena, &later->actions, actions);
        }
    }
}

static void work_out(LaterLoads *later)
{
    Planner *planner = later->planner;
    const PackageNode *node = later->node;
    const Draft draft = {planner, later->node};
    ImportTrace own = later->has_own ? *later_uses_of(planner, node) : (ImportTrace){0};
    Map seen = {0};
    add_imports_of(later, &node->required, &seen);
    add_imports_of(later, &own.imported, &seen);
    add_imports_of(later, &own.maybe_imported, &seen);
    if (!node->top_level_modules.count) // a package with no Python is a plug-in of its users
        add_imports_of(later, &node->users, &seen);
    EACH (action, &own.actions) // the package's own files have requests already
        if (!action->path || !draft_owns(&draft, draft_file_at(&draft, action->path)))
            PUSH(planner->arena, &later->actions, *action);
    later->reach = folders_within_reach(planner->graph, node);
    later->is_known = true;
}

const LaterLoads *later_loads_of(const PlannedImport *import)
{
    static const LaterLoads none;
    if (import->later && !import->later->is_known)
        work_out(import->later);
    return import->later ? import->later : &none;
}
