// Follows a name to its definition, and a call's arguments to the strings that may reach them.
#include "plan/import_check.h"

#include "base/path.h"

enum { MAX_HOPS = 8, MAX_TRACE_DEPTH = 24, MAX_MENTIONS = 512 };

// Where a dotted name is defined, and its name there.
typedef struct {
    PythonModule *module; // NULL if that is not known
    const char *name;
} Definition;

static Definition define(NameResolver *resolver, Arena *arena, const Frame *frame, const char *name,
                         int hops);

// `rest` is what follows the name that the import binds; it may be "".
static Definition through_import(NameResolver *resolver, Arena *arena, const Frame *frame,
                                 const PythonStep *import, const char *rest, int hops)
{
    const PackageGraph *graph = resolver->graph;
    PythonModule *module = module_bound_by(resolver, frame->module, import);
    if (!module)
        return (Definition){0};
    if (import->member && !str_equal(import->member, "*"))
        rest = *rest ? str_format(arena, "%s.%s", import->member, rest) : import->member;
    for (PythonModule *inner;
         strchr(rest, '.') &&
         (inner = find_module_in(graph->modules, &module->folders, first_part(arena, rest)));) {
        module = inner;
        rest = strchr(rest, '.') + 1;
    }
    bool is_entered =
        frame->enters_any_package
            ? module->kind == MODULE_SOURCE && !is_in_standard_library(graph->modules, module)
            : is_followed(resolver, module);
    if (!*rest || !is_entered)
        return (Definition){0};
    Frame inner = {module, .enters_any_package = frame->enters_any_package};
    return define(resolver, arena, &inner, rest, hops + 1);
}

static Definition define(NameResolver *resolver, Arena *arena, const Frame *frame, const char *name,
                         int hops)
{
    if (hops > MAX_HOPS || !resolver->lookups)
        return (Definition){0};
    resolver->lookups--;
    const StepList *stars = star_imports(resolver, frame->module);
    const char *head = first_part(arena, name), *rest = name + strlen(head);
    const PythonStep *import = import_that_binds(resolver, arena, frame, head);
    if (!import && module_binding(resolver, frame->module, head))
        return (Definition){frame->module, name};
    if (import)
        return through_import(resolver, arena, frame, import, rest + (*rest == '.'), hops);
    Definition found = {0};
    for (size_t i = 0; hops && !found.module && i < MIN(stars->count, MAX_HOPS); i++)
        found = through_import(resolver, arena, frame, stars->items[i], name, hops + 2);
    return found.module ? found : (Definition){frame->module, name};
}

// With `is_from_function`, the name is used inside a function, so it may name an inner function.
static Callee callee_of(NameResolver *resolver, Definition found, bool is_from_function)
{
    if (!found.module)
        return (Callee){0};
    const char *own = last_part(found.name);
    bool is_method = own != found.name;
    const NameBinding *binding = is_method ? NULL : module_binding(resolver, found.module, own);
    Callee callee = {found.module, binding ? binding->function : NULL,
                     binding && binding->is_ambiguous};
    if (is_method || (!binding && is_from_function)) {
        bool is_own_method = str_starts(found.name, "self.") && own == found.name + strlen("self.");
        callee = method_or_inner_function(resolver, found.module, own, is_method);
        callee.is_guess |= is_method && !is_own_method;
    }
    if (!callee.function)
        return (Callee){0};
    module_function(resolver->graph->modules, callee.module, callee.function);
    return callee;
}

bool is_local_variable(const PythonFunction *function, const char *name)
{
    EACH (step, &function->steps)
        if ((step->kind == STEP_ASSIGN || step->kind == STEP_CLASS) && str_equal(step->name, name))
            return true;
    return strings_contain(&function->parameters, name);
}

Callee resolve_callee(NameResolver *resolver, const Frame *frame, const char *name)
{
    SCRATCH(scratch, resolver->graph->arena);
    Definition found = define(resolver, scratch, frame, name, 0);
    // A method of any object but `self` would be a guess, and the check of imports takes no
    // guesses.
    if (frame->enters_any_package && found.module && strchr(found.name, '.') &&
        !str_starts(found.name, "self."))
        return (Callee){0};
    Callee callee = callee_of(resolver, found, frame->function && found.module == frame->module);
    if (callee.function && frame->function && !str_starts(name, "self."))
        callee.is_guess |= is_local_variable(frame->function, first_part(scratch, name));
    return callee;
}

// A function's real body follows the stubs that @overload marks.
static const PythonFunction *last_definition(NameResolver *resolver, Callee callee)
{
    const PythonFunction *last = callee.function;
    EACH (function, &callee.module->outline->functions)
        if (function->scope == FUNCTION_PLAIN && str_equal(function->name, last->name))
            last = function;
    return module_function(resolver->graph->modules, callee.module, last);
}

// Whether the step is `return _is_package_available("torch")`, as many packages have it after
// transformers. The helper may refuse an installed module too, so this shows only absence.
static bool returns_helpers_probe(NameResolver *resolver, Definition function,
                                  const PythonStep *step)
{
    if (!str_ends(function.name, "_available") || step->words.count != 2 ||
        step->words.items[1][0] != LITERAL_MARK || strpbrk(step->words.items[1], "*.-"))
        return false;
    Callee helper = resolve_callee(resolver, &(Frame){function.module, .enters_any_package = true},
                                   step->words.items[0]);
    if (!helper.function || !helper.function->parameters.count)
        return false;
    EACH (call, &last_definition(resolver, helper)->steps)
        if (call->kind == STEP_CALL && str_equal(last_part(call->name), "find_spec") &&
            call->words.count == 1 &&
            str_equal(call->words.items[0], helper.function->parameters.items[0]))
            return true;
    return false;
}

// `operand` is one of a test's words.
static const char *module_of_operand(NameResolver *resolver, PythonModule *module,
                                     const char *operand, bool is_call, bool wants_module)
{
    if (*operand == LITERAL_MARK)
        return operand + 1;
    SCRATCH(scratch, resolver->graph->arena);
    Definition found =
        define(resolver, scratch, &(Frame){module, .enters_any_package = true}, operand, 0);
    const NameBinding *binding =
        found.module ? module_binding(resolver, found.module, found.name) : NULL;
    if (!binding || binding->is_ambiguous || is_call != (binding->function != NULL))
        return NULL;
    const PythonSteps *steps =
        is_call ? &module_function(resolver->graph->modules, found.module, binding->function)->steps
                : &found.module->outline->steps;
    EACH (step, steps) {
        bool gives_value = is_call ? step->kind == STEP_RETURN
                                   : str_equal(step->name, found.name) && !step->is_in_class;
        if (gives_value && step->reach == ANSWER_YES && step->words.count &&
            (step->is_probe ||
             (is_call && !wants_module && returns_helpers_probe(resolver, found, step))))
            return may_be_rebound(resolver, found.module, found.name)
                       ? NULL
                       : step->words.items[step->words.count - 1] + 1;
    }
    return NULL;
}

const char *module_that_meets(NameResolver *resolver, PythonModule *module, const PythonStep *test)
{
    bool wants_module = str_equal(test->name, TEST_FOUND);
    const Strings *words = &test->words;
    for (size_t i = 0; i < words->count; i++) {
        const char *operand = words->items[i];
        bool is_call = i + 1 < words->count && str_equal(words->items[i + 1], "()");
        i += is_call;
        const char *name = module_of_operand(resolver, module, operand, is_call, wants_module);
        if (name &&
            look_up_top_module(resolver->graph->modules, name)->exists == answer_of(wants_module))
            return name;
    }
    return NULL;
}

const PackageNode *package_tested_by(NameResolver *resolver, const Frame *frame,
                                     const PythonStep *test)
{
    SCRATCH(scratch, resolver->graph->arena);
    Mentions mentions = trace_words(scratch, resolver, frame, &test->words);
    const PackageNode *tested = NULL;
    EACH (name, &mentions.names) {
        if (!strstr(*name, ".__version__"))
            continue;
        const PythonModule *module =
            module_attribute(resolver, frame->module, first_part(scratch, *name)).module;
        const PackageNode *owner = module ? module_owner(resolver, module, NULL) : NULL;
        if (!owner || (tested && owner != tested))
            return NULL;
        tested = owner;
    }
    return tested;
}

typedef struct {
    Arena *arena;
    NameResolver *resolver;
    const Frame *outermost;
    Map seen;
    Mentions mentions;
} Tracer;

static void trace(Tracer *tracer, const Frame *frame, const Strings *words, int depth);

// True if the name is a parameter or a local variable of the function.
static bool trace_local(Tracer *tracer, const Frame *frame, const char *name, int depth)
{
    const char *head = first_part(tracer->arena, name);
    bool is_local = strings_contain(&frame->function->parameters, head) && !str_equal(head, "self");
    tracer->mentions.needs_arguments |= is_local && frame == tracer->outermost;
    tracer->mentions.needs_whole_argument |= is_local && frame == tracer->outermost && head == name;
    if (is_local && frame->uses_arguments)
        *frame->uses_arguments = true;
    if (is_local && frame->call)
        trace(tracer, frame->caller, &frame->call->words, depth + 1);
    EACH (step, &frame->function->steps) {
        if (step->kind != STEP_ASSIGN || !str_equal(step->name, head))
            continue;
        is_local = true;
        trace(tracer, frame, &step->words, depth + 1);
    }
    return is_local;
}

static void trace_name(Tracer *tracer, const Frame *frame, const char *name, int depth)
{
    Arena *arena = tracer->arena;
    if (frame->function && trace_local(tracer, frame, name, depth))
        return;
    Definition found = define(tracer->resolver, arena, frame, name, 0);
    if (!found.module)
        return;
    const StepList *values = module_values(tracer->resolver, found.module, found.name);
    if (!values)
        values = module_values(tracer->resolver, found.module, first_part(arena, found.name));
    // An attribute may have been set from this function's own variables.
    const Frame *home = str_starts(name, "self.") ? frame : &(Frame){found.module};
    for (size_t i = 0; values && i < values->count; i++)
        trace(tracer, home, &values->items[i]->words, depth + 1);
    Callee callee =
        callee_of(tracer->resolver, found, frame->function && found.module == frame->module);
    if (callee.function)
        EACH (step, &callee.function->steps)
            if (step->kind == STEP_RETURN)
                trace(tracer, &(Frame){callee.module, callee.function}, &step->words, depth + 1);
}

static void trace(Tracer *tracer, const Frame *frame, const Strings *words, int depth)
{
    Arena *arena = tracer->arena;
    const char *place =
        str_address(arena, frame->function ? (const void *)frame->function : frame->module);
    EACH (word, words) {
        if (depth > MAX_TRACE_DEPTH || tracer->seen.count > MAX_MENTIONS)
            return;
        if (**word == LITERAL_MARK) {
            if (map_add(arena, &tracer->seen, *word))
                PUSH(arena, &tracer->mentions.literals, *word + 1);
        } else if (map_add(arena, &tracer->seen, path_join(arena, place, *word))) {
            PUSH(arena, &tracer->mentions.names, *word);
            trace_name(tracer, frame, *word, depth);
        }
    }
}

Mentions trace_words(Arena *arena, NameResolver *resolver, const Frame *frame, const Strings *words)
{
    Tracer tracer = {arena, resolver, frame, .seen = {0}};
    while (tracer.outermost->caller)
        tracer.outermost = tracer.outermost->caller;
    trace(&tracer, frame, words, 0);
    return tracer.mentions;
}
