// Decides which frameworks are imported before a package's own files are loaded.
#include "plan/draft.h"

void add_framework(FrameworkList *list, Arena *arena, const InstalledFramework *framework)
{
    list->capacity = list->count; // force a copy, since other lists may share these items
    EACH (listed, list)
        if (*listed == framework)
            return;
    if (framework)
        PUSH(arena, list, framework);
}

void import_linked_frameworks(Planner *planner, PlannedImport *import)
{
    EACH (request, &import->requests) {
        const Profile *linked =
            gpu_use_of(planner->uses, cached_file_of(request->binary))->framework;
        EACH (installed, &planner->graph->frameworks) {
            if (!linked || !str_equal(installed->package->build.framework, linked->module))
                continue;
            add_framework(&import->before, planner->arena, installed);
            if (request->need >= NEED_FEATURE || request->is_main)
                add_framework(&import->inherited, planner->arena, installed);
        }
    }
}

void order_frameworks(const Draft *draft)
{
    Planner *planner = draft->planner;
    PlannedImport *import = draft->import;
    const Action *first_own = NULL;
    EACH (request, &import->requests)
        if (!first_own && request->action && request->action->is_certain && request->uses_gpu)
            first_own = request->action;
    import_linked_frameworks(planner, import);
    EACH (other, &draft->node->required_without_extras)
        if ((*other)->framework && (*other)->package->profile->libraries)
            add_framework(&import->before, planner->arena, (*other)->framework);
    EACH (action, &import->actions) {
        if (!first_own || action < first_own)
            add_framework(&import->before, planner->arena, action->framework);
        if (action->is_certain)
            add_framework(&import->inherited, planner->arena, action->framework);
    }
}
