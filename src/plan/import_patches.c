// Finds the code by which one module supplies what another lacks. It may set attributes, or change
// sys.modules, sys.path or sys.meta_path.
#include "base/path.h"
#include "base/text.h"
#include "plan/import_check.h"

bool changes_list(const PythonStep *step, const char *list)
{
    const char *found =
        step->kind == STEP_ASSIGN || step->kind == STEP_CALL ? strstr(step->name, list) : NULL;
    if (!found)
        return false;
    const char *method = found + strlen(list);
    if (step->kind == STEP_ASSIGN)
        return !*method;
    return str_equal(method, ".append") || str_equal(method, ".insert") ||
           str_equal(method, ".extend") || str_equal(method, ".update") ||
           str_equal(method, ".setdefault");
}

bool writes_sys_modules(const PythonStep *step)
{
    return changes_list(step, "sys.modules");
}

typedef struct {
    Arena *arena;
    NameResolver *resolver;
    const Suspect *suspect;
    const PythonModules *modules;
    const char *top; // the first part of the name of the module that is absent or lacks something
    const char *short_name; // the last part of that name
} PatchSearch;

// Whether `name` is `module` or a package above it.
static bool is_at_or_above(const char *name, const char *module)
{
    return *name && str_starts(module, name) && strchr(".", module[strlen(name)]);
}

static bool is_in_same_top(const PatchSearch *search, const PythonModule *module)
{
    return is_at_or_above(search->top, module_name(search->resolver->graph->modules, module));
}

static Mentions mentions_of(const PatchSearch *search, const Body *body, const Strings *words)
{
    Frame frame = {body->module, body->function, .enters_any_package = true};
    return trace_words(search->arena, search->resolver, &frame, words);
}

// Whether these strings may form the module's key in sys.modules. Some are only the last part of a
// name, as in requests.packages.
static bool may_name_module(const PatchSearch *search, const Strings *literals, bool is_own_package)
{
    const Suspect *suspect = search->suspect;
    const char *module = suspect->fault.module;
    // `from package import name` also takes a submodule.
    const char *submodule = suspect->fault.kind == IMPORT_NO_NAME
                                ? str_format(search->arena, "%s.%s", module, suspect->missing)
                                : NULL;
    EACH (literal, literals) {
        bool is_specific = (*literal)[strspn(*literal, "*.")];
        if (is_specific && submodule && safe_fnmatch(*literal, submodule, 0) == 0)
            return true;
        if ((is_specific || (is_own_package && strchr(*literal, '.'))) &&
            safe_fnmatch(*literal, module, 0) == 0)
            return true;
        // A stand-in for a package brings its own submodules, as cutlass's _cutlass_ir does.
        if (strchr(*literal, '.') && is_at_or_above(*literal, module))
            return true;
        if (is_own_package && !suspect->fault.name &&
            (str_equal(*literal + strspn(*literal, "."), suspect->missing) ||
             (literals->count > 1 && is_at_or_above(*literal, module))))
            return true;
    }
    return false;
}

// Whether some module's body calls the function with the module, or with its name.
static bool is_called_with_module(const PatchSearch *search, const PythonFunction *function)
{
    EACH (module, search->modules) {
        EACH (step, &(*module)->outline->steps) {
            if (step->kind != STEP_CALL || !str_equal(last_part(step->name), function->name))
                continue;
            EACH (word, &step->words)
                if (search->suspect->fault.name && function->scope == FUNCTION_PLAIN &&
                    module_attribute(search->resolver, *module, *word).module ==
                        search->suspect->provider)
                    return true;
            Mentions mentions = mentions_of(search, &(Body){*module}, &step->words);
            if (may_name_module(search, &mentions.literals, is_in_same_top(search, *module)))
                return true;
        }
    }
    return false;
}

static bool enters_module(const PatchSearch *search, const Body *body, const PythonStep *step)
{
    bool is_own = is_in_same_top(search, body->module);
    Mentions mentions = mentions_of(search, body, &step->words);
    // `__name__` is known here: torch's f"{__name__}.ops" cannot be triton.ops.
    if (step->words.count && str_equal(step->words.items[0], "__name__"))
        EACH (literal, &mentions.literals)
            if (str_starts(*literal, "*."))
                *literal = str_format(search->arena, "%s%s",
                                      module_name(search->resolver->graph->modules, body->module),
                                      *literal + 1);
    if (may_name_module(search, &mentions.literals, is_own))
        return true;
    if (body->function)
        return mentions.needs_arguments && is_called_with_module(search, body->function);
    return is_own && !mentions.literals.count && !search->suspect->fault.name &&
           !strings_contain(&step->words, "__name__");
}

// Whether the module defines an import hook for the name, as setuptools does for distutils. A
// prefix must match whole: wandb tests type names for "torch." in the file that has its hook.
static bool hooks_module(const PatchSearch *search, const PythonModule *module)
{
    const char *name = search->suspect->fault.module;
    EACH (string, &module->outline->finder_strings) {
        bool is_prefix = str_ends(*string, ".") || str_ends(*string, "_") || str_ends(*string, "*");
        size_t length = strlen(*string) - str_ends(*string, "*");
        if (is_at_or_above(*string, name) ||
            (is_prefix && length > 1 && strncmp(*string, name, length) == 0))
            return true;
    }
    return false;
}

// Whether a module of that name lies anywhere below the folder, as in setuptools' _vendor.
static bool holds_module(const PatchSearch *search, const char *folder)
{
    ModuleFinder *finder = search->resolver->graph->modules;
    const char *inside = str_format(search->arena, "/%s/", search->top);
    PythonModules sources = sources_below(finder, folder);
    EACH (source, &sources) {
        const char *own = path_folder(search->arena, (*source)->path);
        // ray keeps a native module beside the packages in its thirdparty_files.
        const char *near[] = {own, str_equal(own, folder) ? own : path_folder(search->arena, own)};
        if (strstr((*source)->path + strlen(folder), inside) ||
            find_module_in(finder, &(Strings){near, COUNT(near)}, search->top))
            return true;
    }
    return false;
}

static bool is_called_by_own_module(const Body *body)
{
    EACH (step, &body->module->outline->steps)
        if (step->kind == STEP_CALL && str_equal(last_part(step->name), body->function->name))
            return true;
    return false;
}

// Whether the step may put the absent module's folder on sys.path. Another package's function
// counts only if something is seen to call it: torch has such functions, and a copy of `packaging`.
static bool adds_folder_of_module(const PatchSearch *search, const Body *body,
                                  const PythonStep *step)
{
    ModuleFinder *finder = search->resolver->graph->modules;
    const char *top = NULL;
    const PackageNode *owner = module_owner(search->resolver, body->module, &top);
    bool is_same_package = owner == module_owner(search->resolver, search->suspect->user, NULL);
    bool runs_at_import = !body->function || is_called_by_own_module(body);
    bool is_users_own =
        body->module == search->suspect->user || (is_same_package && runs_at_import);
    if (!is_same_package && !runs_at_import)
        return false;
    if (top && body->module->path != top && holds_module(search, top))
        return true;
    Mentions mentions = mentions_of(search, body, &step->words);
    if (is_users_own && folder_may_hold(search->resolver, body, &mentions, search->top))
        return true;
    EACH (literal, &mentions.literals) {
        Strings parts = str_split(search->arena, *literal, "/.");
        EACH (folder, &finder->search_path)
            if (parts.count && !str_equal(parts.items[0], "*") &&
                holds_module(search, path_join(search->arena, *folder, parts.items[0])))
                return true;
    }
    return false;
}

static bool supplies_module(const PatchSearch *search, const Body *body, const PythonStep *step)
{
    if (writes_sys_modules(step))
        return enters_module(search, body, step);
    const PythonModule *provider = search->suspect->provider;
    bool adds_hook = changes_list(step, "meta_path") &&
                     hook_may_know(search->resolver, body->module, search->suspect->missing);
    // tlz fills itself through a hook that is in a module beside its __init__.py.
    if (search->suspect->fault.name)
        return adds_hook &&
               strings_contain(&provider->folders, path_folder(search->arena, body->module->path));
    if (adds_hook)
        return is_in_same_top(search, body->module);
    if (provider) // the lazy module of diffusers only copies its package's path to self.__path__
        return changes_list(step, ".__path__") && !str_equal(step->name, "self.__path__") &&
               is_in_same_top(search, body->module);
    return (changes_list(step, "sys.path") || str_ends(step->name, "addsitedir")) &&
           adds_folder_of_module(search, body, step);
}

// Whether a dotted word may stand for the module or class that lacks the name.
static bool may_be_provider(const PatchSearch *search, const Body *body, const char *word)
{
    if (str_equal(last_part(word), search->short_name))
        return true;
    if (module_attribute(search->resolver, body->module, word).module == search->suspect->provider)
        return true;
    Mentions mentions = mentions_of(search, body, &(Strings){&word, 1, 1});
    EACH (name, &mentions.names)
        if (str_equal(last_part(*name), search->short_name) &&
            (strchr(*name, '.') ||
             import_that_binds(search->resolver, search->arena,
                               &(Frame){body->module, body->function}, *name)))
            return true;
    return strings_contain(&mentions.literals, search->suspect->fault.module) ||
           (mentions.needs_whole_argument && search->modules &&
            body->function->scope == FUNCTION_PLAIN &&
            is_called_with_module(search, body->function));
}

// Whether the body may add names to the module or dictionary that a variable holds.
// typing_extensions only reads the globals of the functions that it is given.
static bool is_written_through(const Body *body, const char *variable)
{
    if (body->steps->count > MAX_SEARCHED_STEPS)
        return true;
    EACH (step, body->steps) {
        bool is_on_variable = is_at_or_above(variable, step->name);
        if (is_on_variable && (step->is_item || str_ends(step->name, ".update") ||
                               str_ends(step->name, ".setdefault")))
            return true;
        if (strings_contain(&step->words, variable) &&
            (str_equal(step->name, "setattr") || str_equal(step->name, "exec") ||
             str_equal(step->name, "vars")))
            return true;
    }
    return false;
}

static bool assigns_attribute(const PatchSearch *search, const Body *body, const PythonStep *step,
                              const char *name)
{
    const char *last = last_part(step->name);
    if (step->kind == STEP_CALL && str_equal(last, "setattr") && step->words.count > 1)
        return str_equal(step->words.items[1] + 1, name) &&
               may_be_provider(search, body, step->words.items[0]);
    return step->kind == STEP_ASSIGN && last != step->name && str_equal(last, name) &&
           may_be_provider(search, body,
                           str_slice(search->arena, step->name, (size_t)(last - 1 - step->name)));
}

// Whether the step may write the globals of a caller or of a decorated function.
static bool writes_foreign_globals(const Body *body, const PythonStep *step)
{
    static const char *const tables = "*.@(f_globals|__globals__)?(.update)";
    if (safe_fnmatch(tables, step->name, FNM_EXTMATCH) == 0)
        return true;
    if (step->kind != STEP_ASSIGN && !str_equal(step->name, "setattr"))
        return false;
    bool has_modules = strings_contain(&step->words, "sys.modules");
    EACH (word, &step->words)
        if (safe_fnmatch(tables, *word, FNM_EXTMATCH) == 0 || str_ends(*word, "_getframe") ||
            (has_modules && str_ends(*word, ".__module__")))
            return step->kind != STEP_ASSIGN || is_written_through(body, step->name);
    return false;
}

static bool is_helper_of_provider(const PatchSearch *search, const PythonModule *module)
{
    PythonModule *provider = search->suspect->provider;
    EACH (step, &module_outline(search->resolver->graph->modules, provider)->steps)
        if (step->kind == STEP_IMPORT && step->reach != ANSWER_NO &&
            resolve_import(search->resolver, provider, step->name)->last == module)
            return !is_in_standard_library(search->resolver->graph->modules, module);
    return module == provider;
}

// Whether the rest of the line writes to, or keeps, what a call of vars() returns.
static bool is_vars_written(const Body *body, const PythonStep *call)
{
    const PythonStep *end = body->steps->items + body->steps->count;
    for (const PythonStep *step = call + 1; step < end && step->line == call->line; step++)
        if (step->kind == STEP_ASSIGN
                ? str_equal(step->name, "vars") ||
                      (step->words.count == 2 && str_equal(step->words.items[0], "vars"))
                : str_equal(step->name, ".update") || str_equal(step->name, ".setdefault") ||
                      str_equal(step->name, "exec"))
            return true;
    return false;
}

// Whether the step may write to the provider's namespace through `m.__dict__` or `vars(m)`.
static bool writes_namespace(const PatchSearch *search, const Body *body, const PythonStep *step)
{
    const char *table = strstr(step->name, ".__dict__");
    bool is_write = step->kind == STEP_ASSIGN || str_ends(step->name, ".update") ||
                    str_ends(step->name, ".setdefault");
    if (table)
        return is_write &&
               may_be_provider(search, body,
                               str_slice(search->arena, step->name, (size_t)(table - step->name)));
    if (step->kind == STEP_ASSIGN ? step->words.count == 1 : str_equal(step->name, "exec"))
        EACH (word, &step->words)
            if (str_ends(*word, ".__dict__") &&
                may_be_provider(
                    search, body,
                    str_slice(search->arena, *word, strlen(*word) - strlen(".__dict__"))))
                return true;
    if (!str_equal(step->name, "vars") || step->kind != STEP_CALL || step->words.count != 1)
        return false;
    return is_vars_written(body, step) && may_be_provider(search, body, step->words.items[0]);
}

static bool supplies_name(const PatchSearch *search, const Body *body, const PythonStep *step)
{
    const char *name = search->suspect->missing, *last = last_part(step->name);
    if (step->kind == STEP_ASSIGN && last != step->name && str_equal(last, name))
        return !str_starts(step->name, "self.") || last != step->name + strlen("self.");
    if (writes_foreign_globals(body, step) && is_helper_of_provider(search, body->module))
        return true;
    if (writes_namespace(search, body, step) ||
        assigns_attribute(search, body, step, "__getattr__") ||
        assigns_attribute(search, body, step, "__class__"))
        return true;
    if (step->kind != STEP_CALL || !str_equal(last, "setattr") || !step->words.count)
        return false;
    bool has_literal = false;
    EACH (word, &step->words) {
        if (**word == LITERAL_MARK &&
            (str_equal(*word + 1, name) || str_equal(*word + 1, search->suspect->fault.module)))
            return true;
        has_literal |=
            word == step->words.items + 1 && **word == LITERAL_MARK && !strchr(*word, '*');
    }
    if (has_literal || str_equal(step->words.items[0], "self"))
        return false;
    if (may_be_provider(search, body, step->words.items[0]))
        return true;
    // jax's options set attributes of a class, whatever names they are called with.
    const NameBinding *target =
        module_binding(search->resolver, body->module, step->words.items[0]);
    return body->function && !(target && target->class) &&
           is_called_with_module(search, body->function);
}

// Renames `path.insert` to `sys.path.insert`, after `from sys import path` or an alias of sys.
static PythonStep with_sys_alias_resolved(const PatchSearch *search, const Body *body,
                                          PythonStep step)
{
    const char *head = first_part(search->arena, step.name);
    const NameBinding *binding = module_binding(search->resolver, body->module, head);
    const PythonStep *import = binding ? binding->import : NULL;
    if (import && str_equal(import->name, "sys"))
        step.name = str_format(search->arena, "sys%s%s%s", import->member ? "." : "",
                               import->member ? import->member : "", step.name + strlen(head));
    return step;
}

static bool supplies(const PatchSearch *search, const Body *body, const PythonStep *written)
{
    if (written->kind != STEP_ASSIGN && written->kind != STEP_CALL)
        return false;
    bool may_be_of_sys = strstr(written->name, "path") || strstr(written->name, "modules");
    PythonStep step = may_be_of_sys ? with_sys_alias_resolved(search, body, *written) : *written;
    return supplies_module(search, body, &step) ||
           (search->suspect->fault.name && supplies_name(search, body, written));
}

// Adds the bodies that use an alias of sys, or a name that the module imports from sys.
static void add_users_of_sys(const PatchSearch *search, PythonModule *module, Bodies *bodies)
{
    Strings names = {0};
    EACH (step, &module_outline(search->resolver->graph->modules, module)->steps)
        if (step->kind == STEP_IMPORT && str_equal(step->name, "sys") &&
            (step->alias || step->member))
            PUSH(search->arena, &names, step->alias ? step->alias : step->member);
    if (!names.count)
        return;
    Bodies more = functions_that_mention(search->arena, search->resolver->graph->modules,
                                         &(PythonModules){&module, 1, 1}, &names);
    APPEND(search->arena, bodies, &more);
}

// torch._C adds its tensor classes to torch.sparse and torch.cuda.sparse. So a class in the stub of
// a native module that a package star-imports may be in any module of that package.
static bool has_native_class(const PatchSearch *search, PythonModule *top)
{
    NameResolver *resolver = search->resolver;
    EACH (star, star_imports(resolver, top)) {
        PythonModule *source = resolve_import(resolver, top, (*star)->name)->last;
        PythonModule *stub = source && source->kind == MODULE_NATIVE
                                 ? stub_of(resolver->graph->modules, source)
                                 : NULL;
        const NameBinding *binding =
            stub ? module_binding(resolver, stub, search->suspect->missing) : NULL;
        if (binding && binding->class)
            return true;
    }
    return false;
}

// An assignment's step keeps no key, so any variable that is set to "python" counts.
static PythonModule *find_choice_of_protobuf_backend(NameResolver *resolver,
                                                     const PythonModules *modules)
{
    SCRATCH(scratch, resolver->graph->arena);
    const char *words[] = {"environ", "putenv"};
    Bodies bodies = functions_that_mention(scratch, resolver->graph->modules, modules,
                                           &(Strings){words, COUNT(words), COUNT(words)});
    EACH (body, &bodies)
        EACH (step, body->steps)
            if (glob_matches("?(*.)@(environ?(.setdefault|.update)|putenv)", step->name) &&
                strings_contain(&step->words, "\"python"))
                return body->module;
    return NULL;
}

PythonModule *find_patch(NameResolver *resolver, const Suspect *suspect,
                         const PythonModules *modules)
{
    if (suspect->fault.kind == IMPORT_OLD_PROTOC)
        return find_choice_of_protobuf_backend(resolver, modules);
    SCRATCH(scratch, resolver->graph->arena);
    const char *module = suspect->fault.module;
    PatchSearch search = {scratch,
                          resolver,
                          suspect,
                          modules,
                          str_slice(scratch, module, strcspn(module, ".")),
                          last_part(module)};
    PythonModule *top =
        suspect->fault.name ? find_top_module(resolver->graph->modules, search.top) : NULL;
    if (top && has_native_class(&search, top))
        return top;
    const char *for_module[] = {"sys", "_sys", "meta_path", "__path__", "addsitedir"};
    const char *for_name[] = {"sys",         "_sys",      "setattr",       "__dict__",
                              "meta_path",   "f_globals", "__globals__",   "vars",
                              "__getattr__", "__class__", suspect->missing};
    Strings words = suspect->fault.name ? (Strings){for_name, COUNT(for_name)}
                                        : (Strings){for_module, COUNT(for_module)};
    Bodies bodies = functions_that_mention(scratch, resolver->graph->modules, modules, &words);
    EACH (each, modules)
        add_users_of_sys(&search, *each, &bodies);
    EACH (body, &bodies)
        EACH (step, body->steps)
            if (supplies(&search, body, step))
                return body->module;
    EACH (each, modules)
        if (!suspect->fault.name && hooks_module(&search, *each))
            return *each;
    return NULL;
}

// Only a module's own body counts here. Packages keep functions that put stubs in sys.modules for
// tests and for opting out.
static bool has_stand_in(Arena *arena, const char *name, const PythonModules *modules)
{
    const char *key = str_format(arena, "%c%s", LITERAL_MARK, name);
    EACH (module, modules)
        EACH (step, &(*module)->outline->steps)
            if (step->words.count && str_equal(step->words.items[0], key) &&
                writes_sys_modules(step))
                return true;
    return false;
}

bool may_be_replaced(NameResolver *resolver, const SureStep *step, const PythonModules *modules)
{
    SCRATCH(scratch, resolver->graph->arena);
    const char *module = module_name(resolver->graph->modules, step->module);
    if (!step->function)
        return has_stand_in(scratch, module, modules);
    const char *name = step->function->name;
    Suspect target = {{.module = module}, .provider = step->module};
    PatchSearch search = {scratch, resolver, &target, .short_name = last_part(module)};
    Bodies bodies =
        functions_that_mention(scratch, resolver->graph->modules, modules, &(Strings){&name, 1, 1});
    EACH (body, &bodies)
        EACH (each, body->steps)
            if (assigns_attribute(&search, body, each, name))
                return true;
    return false;
}
