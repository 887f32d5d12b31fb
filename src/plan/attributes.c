// Follows a dotted name to a module or a class, and tells which attributes a class has.
#include "plan/import_check.h"

#include "base/text.h"

enum { MAX_HOPS = 16 };

static NamedValue attribute_within(NameResolver *resolver, PythonModule *module, const char *name,
                                   int hops)
{
    if (hops > MAX_HOPS || (module->kind != MODULE_NAMESPACE && !has_known_names(resolver, module)))
        return (NamedValue){0};
    ModuleFinder *finder = resolver->graph->modules;
    const NameBinding *binding = module_binding(resolver, module, name);
    PythonModule *submodule = find_module_in(finder, &module->folders, name);
    if (!binding) { // a star import may bring a function that is named like its own module
        bool is_hidden = submodule && star_imports(resolver, module)->count &&
                         module_binding(resolver, submodule, name);
        return (NamedValue){is_hidden ? NULL : submodule};
    }
    if (binding->is_ambiguous || !binding->import)
        return binding->class && !binding->is_ambiguous ? (NamedValue){module, binding->class}
                                                        : (NamedValue){0};
    const PythonStep *import = binding->import;
    PythonModule *source =
        import->reach == ANSWER_NO ? NULL : module_bound_by(resolver, module, import);
    if (!source || !import->member)
        return (NamedValue){source};
    if (source == module)
        return (NamedValue){find_module_in(finder, &module->folders, import->member)};
    return attribute_within(resolver, source, import->member, hops + 1);
}

NamedValue module_attribute(NameResolver *resolver, PythonModule *module, const char *name)
{
    return attribute_within(resolver, module, name, 0);
}

// Whether the module may set a class attribute of that name, as scikit-learn's __init_subclass__
// does with f"set_{method}_request".
static bool may_set_attribute(NameResolver *resolver, PythonModule *module, const char *name)
{
    SCRATCH(scratch, resolver->graph->arena);
    const char *words[] = {"setattr", "locals", name};
    Bodies bodies =
        functions_that_mention(scratch, resolver->graph->modules, &(PythonModules){&module, 1, 1},
                               &(Strings){words, COUNT(words), COUNT(words)});
    EACH (body, &bodies) {
        EACH (step, body->steps) {
            if (step->kind == STEP_ASSIGN && str_equal(last_part(step->name), name))
                return true;
            if (step->is_in_class &&
                (str_equal(step->name, "locals") || str_equal(step->name, "vars")))
                return true;
            if (step->kind != STEP_CALL || !str_equal(step->name, "setattr") ||
                step->words.count < 2 || strcmp(step->words.items[0], "self") == 0)
                continue;
            bool has_pattern = false;
            EACH (word, &step->words) {
                has_pattern |= **word == LITERAL_MARK;
                if (**word == LITERAL_MARK && safe_fnmatch(*word + 1, name, 0) == 0)
                    return true;
            }
            if (!has_pattern)
                return true;
        }
    }
    return false;
}

NamedValue dotted_value(NameResolver *resolver, PythonModule *module, const char *name)
{
    SCRATCH(scratch, resolver->graph->arena);
    Strings parts = str_split(scratch, name, ".");
    NamedValue value = {module};
    EACH (part, &parts)
        value = value.module && !value.class ? module_attribute(resolver, value.module, *part)
                                             : (NamedValue){0};
    return value;
}

// Only a plain class has known attributes: a decorator, a metaclass or a built-in base may add any.
static bool class_may_have(NameResolver *resolver, NamedValue value, const char *name, int *hops)
{
    if (!value.class || ++*hops > MAX_HOPS ||
        is_in_standard_library(resolver->graph->modules, value.module) ||
        module_has_member(resolver, value.module, name) ||
        may_set_attribute(resolver, value.module, name))
        return true;
    EACH (base, &value.class->words)
        if (!str_equal(*base, "object") &&
            class_may_have(resolver, dotted_value(resolver, value.module, *base), name, hops))
            return true;
    return false;
}

Answer class_has_attribute(NameResolver *resolver, PythonModule *module,
                           const PythonStep *definition, const char *name)
{
    int hops = 0;
    bool may = str_equal(name, "mro") || strstr(name, "__") ||
               module_has_member(resolver, module, "__slots__") ||
               class_may_have(resolver, (NamedValue){module, definition}, name, &hops);
    return may ? ANSWER_UNSURE : ANSWER_NO;
}

bool is_instance(NameResolver *resolver, PythonModule *module, const char *name)
{
    const NameBinding *binding = NULL;
    for (int hops = 0; module && hops < MAX_HOPS && has_known_names(resolver, module); hops++) {
        binding = module_binding(resolver, module, name);
        if (!binding || binding->is_ambiguous || !binding->import || !binding->import->member)
            break;
        name = binding->import->member;
        module = module_bound_by(resolver, module, binding->import);
        binding = NULL;
    }
    const StepList *values =
        binding && !binding->is_ambiguous ? module_values(resolver, module, name) : NULL;
    if (!values || values->count != 1 || values->items[0]->words.count != 1)
        return false;
    const PythonStep *class =
        dotted_value(resolver, module, values->items[0]->words.items[0]).class;
    return class && !class->words.count; // with a base, it may be a module that enters itself
}
