#include "plan/python_names.h"

#include <string.h>

#include "base/path.h"
#include "tables/tables.h"

enum { MAX_LOOKUPS = 4 << 20 };

// The names that a module's body binds.
typedef struct {
    Map bindings; // -> NameBinding
    StepList stars;
} NameIndex;

// The parts of a module's index that are seldom needed, and so are built apart.
typedef struct {
    Map methods, inner_functions; // -> PythonFunction
    Map repeated;                 // the addresses of the functions whose name is defined twice
    Map members;                  // the variables of its classes
    Map values; // -> StepList; for the module's variables, and for each `self.x` that was asked
    Map asked_attributes;
} DetailIndex;

// A cache for one module. A large package asks the same questions very many times.
typedef struct ModuleNotes {
    PackageNode *owner;
    const char *top;
    Map chains; // a relative or unresolved import's name -> ImportChain
    ImportCases cases;
    NameIndex *index; // these two are NULL until they are needed
    DetailIndex *details;
} ModuleNotes;

NameResolver *name_resolver_create(PackageGraph *graph)
{
    NameResolver *resolver = NEW(graph->arena, NameResolver);
    *resolver = (NameResolver){graph, .lookups = MAX_LOOKUPS};
    return resolver;
}

static ModuleNotes *notes_of(NameResolver *resolver, const PythonModule *module)
{
    Arena *arena = resolver->graph->arena;
    while (resolver->notes.count <= module->number)
        PUSH(arena, &resolver->notes, NULL);
    ModuleNotes **notes = &resolver->notes.items[module->number];
    if (!*notes) {
        *notes = NEW(arena, ModuleNotes);
        (*notes)->owner = graph_owner(resolver->graph, module->path, &(*notes)->top);
        bool is_in_package =
            module->folders.count || strchr(module_name(resolver->graph->modules, module), '.');
        (*notes)->cases = cases_of(resolver->graph->modules->minor, is_in_package);
    }
    return *notes;
}

PackageNode *module_owner(NameResolver *resolver, const PythonModule *module, const char **top)
{
    const ModuleNotes *notes = notes_of(resolver, module);
    if (top)
        *top = notes->top;
    return notes->owner;
}

bool is_followed(NameResolver *resolver, const PythonModule *module)
{
    const PackageNode *owner = module_owner(resolver, module, NULL);
    return module->kind == MODULE_SOURCE && owner && !owner->framework;
}

// Whether a step under `try` is sure to succeed: it takes a module of the standard library.
static bool cannot_fail(NameResolver *resolver, const PythonStep *tried)
{
    if (tried->kind == STEP_ASSIGN)
        return !tried->words.count;
    return tried->kind == STEP_IMPORT && !tried->member && tried->name[0] != '_' &&
           is_standard_module(tried->name, resolver->graph->modules->minor) == ANSWER_YES;
}

static const PythonModule *last_module_of(NameResolver *resolver, const PythonModule *from,
                                          const PythonStep *import)
{
    const ImportChain *chain = resolve_import(resolver, from, import->name);
    const PythonModule *submodule = imported_submodule(resolver, chain, import);
    return submodule ? submodule : chain->last;
}

// Whether a handler or an `else` of `try` is sure to run. A handler that imports the same native
// module again counts, since the import is then as good as unguarded.
static bool takes_branch(NameResolver *resolver, const Frame *frame, const PythonStep *step)
{
    const PythonSteps *steps =
        frame->function ? &frame->function->steps : &frame->module->outline->steps;
    if (step->tried_from >= step->tried_to || step->tried_to > steps->count)
        return false;
    const PythonStep *tried = steps->items + step->tried_from, *end = steps->items + step->tried_to;
    if (step->branch == BRANCH_ELSE) {
        while (tried < end && cannot_fail(resolver, tried))
            tried++;
        return tried == end;
    }
    if (tried->kind != STEP_IMPORT || tried->reach != ANSWER_YES)
        return false;
    const PythonModule *module = last_module_of(resolver, frame->module, tried);
    return module && module->kind == MODULE_NATIVE && step->kind == STEP_IMPORT &&
           last_module_of(resolver, frame->module, step) == module;
}

Answer reach_in(NameResolver *resolver, const Frame *frame, const PythonStep *step)
{
    if (step->reach != ANSWER_UNSURE || !(step->sure_in | step->never_in))
        return (Answer)step->reach;
    return step_reach(step, notes_of(resolver, frame->module)->cases,
                      step->branch && takes_branch(resolver, frame, step));
}

// A package may put a folder of its own on sys.path, or be reached through one.
static PythonModule *find_beside_top(NameResolver *resolver, Arena *scratch,
                                     const PythonModule *from, const char *name)
{
    const char *top = NULL;
    if (!module_owner(resolver, from, &top))
        return NULL;
    const char *beside = path_folder(scratch, top);
    return find_module_in(resolver->graph->modules, &(Strings){&beside, 1, 1}, name);
}

static PythonModule *find_package_above(ModuleFinder *finder, Arena *scratch,
                                        const PythonModule *from, size_t levels)
{
    const char *folder = from->path;
    for (size_t i = 0; i < levels; i++)
        folder = path_folder(scratch, folder);
    return find_module_at(finder, folder);
}

const ImportChain *resolve_import(NameResolver *resolver, const PythonModule *from,
                                  const char *name)
{
    Arena *arena = resolver->graph->arena;
    ModuleFinder *finder = resolver->graph->modules;
    Map *own = &notes_of(resolver, from)->chains;
    ImportChain *chain = map_get(&resolver->chains, name);
    if (chain || (chain = map_get(own, name)))
        return chain;
    SCRATCH(scratch, arena);
    Strings parts = str_split(scratch, name, ".");
    size_t dots = strspn(name, "."), next = 0;
    ModuleLookup found = {ANSWER_UNSURE};
    if (!dots && parts.count)
        found = *look_up_top_module(finder, parts.items[next++]);
    chain = NEW(arena, ImportChain);
    bool is_same_everywhere = found.module || found.exists == ANSWER_YES;
    map_put(arena, is_same_everywhere ? &resolver->chains : own, str_copy(arena, name), chain);
    if (dots)
        found.module = find_package_above(finder, scratch, from, dots);
    else if (!is_same_everywhere && parts.count)
        found.module = find_beside_top(resolver, scratch, from, parts.items[0]);
    while (found.module) {
        PUSH(arena, &chain->modules, found.module);
        if (next == parts.count)
            break;
        found = look_up_module_in(finder, &found.module->folders, parts.items[next++]);
    }
    chain->last = found.module;
    chain->exists = found.module ? answer_of(found.module->kind != MODULE_ABSENT) : found.exists;
    chain->missing = !found.module && next ? str_copy(arena, parts.items[next - 1]) : NULL;
    return chain;
}

PythonModule *imported_submodule(NameResolver *resolver, const ImportChain *chain,
                                 const PythonStep *import)
{
    return chain->last && import->member
               ? find_module_in(resolver->graph->modules, &chain->last->folders, import->member)
               : NULL;
}

const char *first_part(Arena *arena, const char *name)
{
    return strchr(name, '.') ? str_slice(arena, name, strcspn(name, ".")) : name;
}

const char *last_part(const char *name)
{
    return strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
}

static const char *name_bound_by(Arena *arena, const PythonStep *import)
{
    return import->alias    ? import->alias
           : import->member ? import->member
                            : first_part(arena, import->name);
}

static void index_value(Arena *arena, DetailIndex *index, const PythonStep *step)
{
    if (!map_get(&index->values, step->name))
        map_put(arena, &index->values, step->name, NEW(arena, StepList));
    StepList *steps = map_get(&index->values, step->name);
    PUSH(arena, steps, step);
}

static NameBinding *binding_for(Arena *arena, NameIndex *index, const char *name)
{
    NameBinding *binding = map_get(&index->bindings, name);
    if (!binding)
        map_put(arena, &index->bindings, name, binding = NEW(arena, NameBinding));
    return binding;
}

static NameBinding *index_definition(Arena *arena, NameIndex *index, const char *name)
{
    NameBinding *binding = binding_for(arena, index, name);
    binding->is_ambiguous |= binding->is_defined || binding->import;
    binding->is_defined = true;
    return binding;
}

// `import a.b` and `import a.c` bind the same module.
static bool bind_the_same(const PythonStep *a, const PythonStep *b)
{
    if (!a->member && !a->alias && !b->member && !b->alias)
        return true;
    return str_equal(a->name, b->name) && str_equal(a->member, b->member);
}

static NameBinding *index_import(Arena *arena, NameIndex *index, const PythonStep *step)
{
    NameBinding *binding = binding_for(arena, index, name_bound_by(arena, step));
    binding->is_ambiguous |=
        binding->is_defined || (binding->import && !bind_the_same(binding->import, step));
    if (!binding->import || step->reach != ANSWER_NO)
        binding->import = step;
    return binding;
}

static size_t most_bindings(const Outline *outline)
{
    size_t count = 0;
    EACH (step, &outline->steps)
        count += !step->is_in_class && step->kind != STEP_CALL && step->kind != STEP_USE;
    EACH (function, &outline->functions)
        count += function->scope == FUNCTION_PLAIN;
    return count;
}

static NameIndex *index_of(NameResolver *resolver, PythonModule *module)
{
    Arena *arena = resolver->graph->arena;
    ModuleNotes *notes = notes_of(resolver, module);
    if (notes->index)
        return notes->index;
    NameIndex *index = notes->index = NEW(arena, NameIndex);
    const Outline *outline = module_outline(resolver->graph->modules, module);
    map_reserve(arena, &index->bindings, most_bindings(outline));
    EACH (step, &outline->steps) {
        NameBinding *binding = NULL;
        if (step->kind == STEP_IMPORT && str_equal(step->member, "*"))
            PUSH(arena, &index->stars, step);
        else if (step->kind == STEP_IMPORT)
            binding = index_import(arena, index, step);
        else if ((step->kind == STEP_CLASS || step->kind == STEP_ASSIGN) && !step->is_in_class)
            binding = index_definition(arena, index, step->name);
        if (!binding)
            continue;
        binding->class = step->kind == STEP_CLASS ? step : binding->class;
        binding->may_run |= step_reach(step, notes->cases, false) != ANSWER_NO;
    }
    EACH (function, &outline->functions) {
        if (function->scope != FUNCTION_PLAIN)
            continue;
        NameBinding *binding = binding_for(arena, index, function->name);
        if (!binding->class || binding->function)
            index_definition(arena, index, function->name);
        binding->may_run = true;
        binding->function = binding->function ? binding->function : function;
    }
    return index;
}

static DetailIndex *details_of(NameResolver *resolver, PythonModule *module)
{
    Arena *arena = resolver->graph->arena;
    ModuleNotes *notes = notes_of(resolver, module);
    if (notes->details)
        return notes->details;
    DetailIndex *index = notes->details = NEW(arena, DetailIndex);
    const Outline *outline = module_outline(resolver->graph->modules, module);
    EACH (step, &outline->steps) {
        if (step->kind == STEP_ASSIGN && step->reach != ANSWER_NO)
            index_value(arena, index, step);
        if (step->is_in_class && step->kind != STEP_CALL && step->kind != STEP_USE)
            map_add(arena, &index->members,
                    step->kind == STEP_IMPORT ? name_bound_by(arena, step) : step->name);
    }
    EACH (function, &outline->functions) {
        // A facts file without `binds_names` lists methods with the plain functions.
        Map *map = function->scope == FUNCTION_METHOD || !outline->binds_names ? &index->methods
                   : function->scope == FUNCTION_INNER ? &index->inner_functions
                                                       : NULL;
        const PythonFunction *other = map ? map_get(map, function->name) : NULL;
        if (other)
            map_add(arena, &index->repeated, str_address(arena, other));
        else if (map)
            map_put(arena, map, function->name, function);
    }
    return index;
}

const StepList *module_values(NameResolver *resolver, PythonModule *module, const char *name)
{
    DetailIndex *index = details_of(resolver, module);
    Arena *arena = resolver->graph->arena;
    if (str_starts(name, "self.") && !map_get(&index->asked_attributes, name)) {
        map_add(arena, &index->asked_attributes, str_copy(arena, name));
        SCRATCH(scratch, arena);
        const char *word = last_part(name);
        Bodies bodies =
            functions_that_mention(scratch, resolver->graph->modules,
                                   &(PythonModules){&module, 1, 1}, &(Strings){&word, 1, 1});
        EACH (body, &bodies)
            EACH (step, body->steps)
                if (body->function && step->kind == STEP_ASSIGN && str_equal(step->name, name))
                    index_value(arena, index, step);
    }
    return map_get(&index->values, name);
}

const NameBinding *module_binding(NameResolver *resolver, PythonModule *module, const char *name)
{
    return map_get(&index_of(resolver, module)->bindings, name);
}

bool module_has_member(NameResolver *resolver, PythonModule *module, const char *name)
{
    const DetailIndex *index = details_of(resolver, module);
    return map_get(&index->members, name) || map_get(&index->methods, name);
}

const StepList *star_imports(NameResolver *resolver, PythonModule *module)
{
    return &index_of(resolver, module)->stars;
}

bool module_assigns(NameResolver *resolver, PythonModule *module, const char *name)
{
    const NameBinding *binding = module_binding(resolver, module, name);
    return binding && (binding->is_defined || binding->import->alias);
}

PythonModule *module_bound_by(NameResolver *resolver, const PythonModule *from,
                              const PythonStep *import)
{
    const ImportChain *chain = resolve_import(resolver, from, import->name);
    if (import->member || import->alias)
        return chain->last;
    return chain->modules.count ? chain->modules.items[0] : NULL;
}

const PythonStep *import_that_binds(NameResolver *resolver, Arena *arena, const Frame *frame,
                                    const char *name)
{
    const PythonStep *import = NULL;
    if (frame->function)
        EACH (step, &frame->function->steps)
            if (step->kind == STEP_IMPORT && str_equal(name_bound_by(arena, step), name))
                import = step;
    const NameBinding *binding = import ? NULL : module_binding(resolver, frame->module, name);
    if (binding && !binding->is_defined && binding->import->reach != ANSWER_NO)
        import = binding->import;
    return import;
}

const char *called_name(NameResolver *resolver, const Frame *frame, const PythonStep *call)
{
    if (strchr(call->name, '.'))
        return last_part(call->name);
    SCRATCH(scratch, resolver->graph->arena);
    const PythonStep *import = import_that_binds(resolver, scratch, frame, call->name);
    return import && import->member ? import->member : call->name;
}

bool is_import_function(const char *name)
{
    return str_equal(name, "import_module") || str_equal(name, "__import__");
}

// A string that is written out, `__name__` or `__package__`. NULL for anything else.
static const char *known_string(NameResolver *resolver, const PythonModule *module,
                                const char *word)
{
    if (*word == LITERAL_MARK)
        return strchr(word, '*') ? NULL : word + 1;
    bool is_name = str_equal(word, "__name__");
    if (!is_name && !str_equal(word, "__package__"))
        return NULL;
    const char *name = module_name(resolver->graph->modules, module);
    if (is_name || module->folders.count)
        return name;
    return strchr(name, '.')
               ? str_slice(resolver->graph->arena, name, (size_t)(strrchr(name, '.') - name))
               : NULL;
}

// The forms are ("a.b"), (".b", package) and (f"{__name__}.b").
const char *module_named_by_call(NameResolver *resolver, const Frame *frame, const PythonStep *call)
{
    Arena *arena = resolver->graph->arena;
    const Strings *words = &call->words;
    const char *first =
        words->count ? known_string(resolver, frame->module, words->items[0]) : NULL;
    if (!first || words->count > 2)
        return NULL;
    if (words->count == 1)
        return *first == '.' ? NULL : first;
    const char *second = words->items[1], *package = known_string(resolver, frame->module, second);
    if (words->items[0][0] != LITERAL_MARK)
        return str_starts(second, "\"*.") && !strchr(second + 2, '*')
                   ? str_format(arena, "%s%s", first, second + 2)
                   : NULL;
    return package && first[0] == '.' && first[1] != '.' ? str_format(arena, "%s%s", package, first)
                                                         : NULL;
}

Callee method_or_inner_function(NameResolver *resolver, PythonModule *module, const char *name,
                                bool is_method)
{
    SCRATCH(scratch, resolver->graph->arena);
    const DetailIndex *index = details_of(resolver, module);
    const PythonFunction *function =
        map_get(is_method ? &index->methods : &index->inner_functions, name);
    return (Callee){module, function,
                    function && map_get(&index->repeated, str_address(scratch, function))};
}
