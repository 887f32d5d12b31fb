// Finds the functions of a package that may import or load something after its import.
#include "plan/imports.h"

#include <ctype.h>
#include <string.h>

#include "base/path.h"
#include "plan/walker.h"

static void add_callee(Arena *arena, CallFilter *filter, const char *name)
{
    map_add(arena, &filter->callees, name);
    if (map_add(arena, &filter->searched, name))
        PUSH(arena, &filter->words, name);
}

static void add_file_name(Arena *arena, CallFilter *filter, const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_' || name[length] & 0x80)
        length++;
    if (map_add(arena, &filter->file_names, name))
        PUSH(arena, &filter->words, str_format(arena, "%c%.*s", LITERAL_MARK, (int)length, name));
}

static CallFilter first_call_filter(Arena *arena, const PackageNode *node)
{
    static const char *const others[] = {"import_module", "__import__", "cuLaunchKernel",
                                         "cuLaunchKernelEx"};
    CallFilter filter = {0};
    Strings loading = loading_function_names();
    EACH (name, &loading)
        add_callee(arena, &filter, *name);
    EACH_ROW (name, others)
        add_callee(arena, &filter, *name);
    EACH (file, &node->site_files) {
        const char *stem = path_stem(arena, (*file)->inner_path);
        add_file_name(arena, &filter, path_name((*file)->inner_path));
        add_file_name(arena, &filter, stem);
        if (str_starts(stem, "lib"))
            add_file_name(arena, &filter, stem + strlen("lib"));
    }
    return filter;
}

static bool has_call_of(const PythonSteps *steps, const Map *names, const CallFilter *filter)
{
    EACH (step, steps)
        if (step->kind == STEP_CALL &&
            (map_get(names, last_part(step->name)) || names_own_file(filter, step)))
            return true;
    return false;
}

// Whether what the function loads depends on its arguments, so that its callers matter too.
static bool is_loading_helper(const Walker *model, const Body *body)
{
    SCRATCH(scratch, model->scratch);
    Walker walker = {scratch,         scratch,     model->resolver,
                     model->graph,    model->node, .filter = model->filter,
                     .is_trial = true};
    walk_function(&walker, (Callee){body->module, body->function}, NULL, NULL, (Guard){0});
    return walker.needs_arguments;
}

// A search for the bodies that import, or that make a call which passes the filter.
typedef struct {
    const Walker *walker;
    CallFilter *filter;
    Map found, helpers; // the addresses of steps, and of functions
    Bodies methods;     // the helpers whose callers have not been looked for yet
} BodySearch;

static void search_bodies(BodySearch *search, const PythonModules *sources, const Strings *words)
{
    Arena *arena = search->walker->scratch;
    Map names = {0};
    EACH (word, words)
        map_add(arena, &names, *word);
    Bodies bodies = functions_that_mention(arena, search->walker->graph->modules, sources, words);
    EACH (body, &bodies) {
        const char *key = str_address(arena, body->steps);
        map_add(arena, &search->found, key);
        EACH (step, body->steps)
            if (step->alias && step->member && map_get(&names, step->member))
                add_callee(arena, search->filter, step->alias);
        if (!body->function || !body->function->parameters.count ||
            map_get(&search->helpers, key) || !has_call_of(body->steps, &names, search->filter) ||
            !is_loading_helper(search->walker, body))
            continue;
        map_add(arena, &search->helpers, key);
        if (body->function->scope == FUNCTION_PLAIN)
            add_callee(arena, search->filter, body->function->name);
        else
            PUSH(arena, &search->methods, *body);
    }
}

// Adds the package's loading helpers and their aliases to the filter, until no more are found. The
// callers of a method or an inner function are sought only in its own file, as the class of an
// object is not known.
static Map find_bodies(const Walker *walker, CallFilter *filter, const PythonModules *sources)
{
    BodySearch search = {walker, filter, .found = {0}};
    PUSH(walker->scratch, &filter->words, "import");
    while (filter->words.count || search.methods.count) {
        if (search.methods.count) {
            Body method = search.methods.items[--search.methods.count];
            const char *name = method.function->name;
            map_add(walker->scratch, &filter->callees, name);
            search_bodies(&search, &(PythonModules){&method.module, 1, 1}, &(Strings){&name, 1, 1});
        } else {
            Strings words = filter->words;
            filter->words = (Strings){0};
            search_bodies(&search, sources, &words);
        }
    }
    return search.found;
}

static PythonModules sources_of(Arena *arena, const PackageGraph *graph, const PackageNode *node)
{
    PythonModules all = {0};
    Map seen = {0};
    EACH (top, &node->top_level_modules) {
        PythonModule *lone = str_ends(*top, ".py") ? find_module_at(graph->modules, *top) : NULL;
        PythonModules modules =
            lone ? (PythonModules){&lone, 1, 1} : sources_below(graph->modules, *top);
        EACH (module, &modules)
            if (map_add(arena, &seen, (*module)->path))
                PUSH(arena, &all, *module);
    }
    return all;
}

ImportTrace trace_later_uses(NameResolver *resolver, const PackageNode *node)
{
    const PackageGraph *graph = resolver->graph;
    SCRATCH(scratch, graph->arena);
    CallFilter filter = first_call_filter(scratch, node);
    Walker walker = {graph->arena, scratch, resolver, graph, node, .filter = &filter};
    PythonModules sources = sources_of(scratch, graph, node);
    Map found = find_bodies(&walker, &filter, &sources);
    EACH (source, &sources) {
        const char *path = (*source)->path;
        walker.is_secondary = node->main_module && !path_below(node->main_module, path) &&
                              !str_equal(node->main_module, path);
        walk_module(&walker, *source, (Guard){0});
        EACH (function, &(*source)->outline->functions)
            if (function->steps.count && map_get(&found, str_address(scratch, &function->steps)))
                walk_function(&walker, (Callee){*source, function}, NULL, NULL, (Guard){0});
    }
    return finish_walk(&walker);
}
