#include "plan/read_ahead.h"

typedef enum { TOWARDS_GPU, SURE_IMPORTS, ALL_IMPORTS } Extent;

typedef struct {
    Arena *arena;
    NameResolver *resolver;
    Extent extent;
    PythonModules found;
    Map seen;
} Spread;

static bool is_wanted(const Spread *spread, const PythonModule *module)
{
    if (spread->extent == ALL_IMPORTS)
        return !is_in_standard_library(spread->resolver->graph->modules, module);
    if (spread->extent == SURE_IMPORTS)
        return !module->has_sure_imports_read;
    return !module->outline && is_followed(spread->resolver, module);
}

static void add_module(Spread *spread, PythonModule *module)
{
    if (module && module->kind == MODULE_SOURCE && is_wanted(spread, module) &&
        map_add(spread->arena, &spread->seen, module->path))
        PUSH(spread->arena, &spread->found, module);
}

static void add_imports_of(Spread *spread, PythonModule *module)
{
    NameResolver *resolver = spread->resolver;
    Frame frame = {module};
    EACH (step, &module->outline->steps) {
        const char *name = step->kind == STEP_IMPORT ? step->name : NULL;
        if (step->kind == STEP_CALL && is_import_function(last_part(step->name)))
            name = module_named_by_call(resolver, &frame, step);
        Answer reach = name ? reach_in(resolver, &frame, step) : ANSWER_NO;
        if (reach == ANSWER_NO ||
            (spread->extent == SURE_IMPORTS && (reach != ANSWER_YES || step->catches)))
            continue;
        const ImportChain *chain = resolve_import(resolver, module, name);
        if (chain->last && !step->member &&
            is_in_standard_library(resolver->graph->modules, chain->last))
            continue;
        EACH (each, &chain->modules)
            add_module(spread, *each);
        add_module(spread, imported_submodule(resolver, chain, step));
    }
}

static void read_in_rounds(Spread *spread)
{
    ModuleFinder *finder = spread->resolver->graph->modules;
    for (size_t done = 0; done < spread->found.count;) {
        size_t count = spread->found.count - done;
        PythonModules round = {spread->found.items + done, count, count};
        done += count;
        read_outlines(finder, &round);
        EACH (module, &round) {
            (*module)->has_sure_imports_read |= spread->extent == SURE_IMPORTS;
            if (!is_in_standard_library(finder, *module))
                add_imports_of(spread, *module);
        }
    }
}

void read_imported_modules(NameResolver *resolver, const PackageNodes *nodes)
{
    SCRATCH(scratch, resolver->graph->arena);
    Spread spread = {scratch, resolver, TOWARDS_GPU};
    EACH (node, nodes)
        EACH (top, &(*node)->top_level_modules)
            add_module(&spread, find_module_at(resolver->graph->modules, *top));
    read_in_rounds(&spread);
}

void read_sure_imports(NameResolver *resolver, PythonModule *module)
{
    SCRATCH(scratch, resolver->graph->arena);
    Spread spread = {scratch, resolver, SURE_IMPORTS};
    add_module(&spread, module);
    read_in_rounds(&spread);
}

PythonModules possibly_imported(Arena *arena, NameResolver *resolver, const PythonModules *modules)
{
    Spread spread = {arena, resolver, ALL_IMPORTS};
    EACH (module, modules)
        add_module(&spread, *module);
    read_in_rounds(&spread);
    return spread.found;
}
