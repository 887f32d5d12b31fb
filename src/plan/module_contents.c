// Which names a module has, as far as its own source can tell.
#include "base/text.h"
#include "plan/import_check.h"
#include "tables/tables.h"

enum { MAX_KEYS = 64 }; // a longer list of words may have been cut short

// The ways in which a module gets names or submodules that no statement of it binds.
typedef struct ModuleTraits {
    bool writes_globals;      // protobuf's generated modules, or `re` through enum.global_enum
    bool replaces_itself;     // transformers, with a lazy module in sys.modules
    bool changes_import_path; // cuda.core, which takes over the __path__ of a build for one CUDA
    bool adds_hook;           // to sys.meta_path
    Map global_names; // those of its `global` statements, and the known keys of `globals()[key] =`
    Map spelled;
} ModuleTraits;

static bool has_word_ending(const PythonStep *step, const char *ending)
{
    EACH (word, &step->words)
        if (**word != LITERAL_MARK && str_ends(*word, ending))
            return true;
    return false;
}

static bool is_attribute_lookup(const PythonStep *step)
{
    const char *callee = step->kind == STEP_CALL ? step->name
                         : step->words.count     ? step->words.items[0]
                                                 : NULL;
    return str_equal(callee, "getattr") || str_equal(callee, "hasattr");
}

// Whether the module that a step takes from sys.modules goes only to getattr() or hasattr().
static bool only_looks_up(const Body *body, const PythonStep *step)
{
    if (is_attribute_lookup(step))
        return true;
    if (step->kind != STEP_ASSIGN || !body->function || strchr(step->name, '.') ||
        body->steps->count > MAX_SEARCHED_STEPS)
        return false;
    EACH (other, body->steps)
        if (other != step && !is_attribute_lookup(other) &&
            (str_starts(other->name, step->name) || strings_contain(&other->words, step->name)))
            return false;
    return true;
}

static bool writes_globals(const Body *body, const PythonStep *step)
{
    const char *name = last_part(step->name);
    bool is_given_module = strings_contain(&step->words, "__name__");
    if (is_given_module && has_word_ending(step, "modules"))
        return !only_looks_up(body, step);
    if (step->kind == STEP_USE || step->kind == STEP_IMPORT)
        return str_equal(step->member ? step->member : name, "global_enum");
    if (!body->function && strstr(step->name, ".f_locals"))
        return true;
    if (step->kind != STEP_CALL)
        return false;
    if (str_equal(step->name, "globals"))
        return true;
    bool is_exec = str_equal(name, "exec") ||
                   (str_equal(name, "eval") && strings_contain(&step->words, "compile"));
    if (!body->function &&
        (is_exec || str_equal(name, "locals") || (str_equal(name, "vars") && !step->words.count)))
        return true;
    // A function that is given the module may fill it, as tvm-ffi's `init("ffi", __name__)` does.
    return is_given_module &&
           (step->is_statement || (is_import_function(name) && step->words.count == 1));
}

// Notes the keys of `globals()[key] = value`. False unless the key is a string, or a variable that
// holds only strings, as in numpy's `for ta in ["float96", ...]`.
static bool note_global_keys(NameResolver *resolver, ModuleTraits *traits, const Body *body,
                             const PythonStep *step)
{
    const char *key = step->words.count == 1 ? step->words.items[0] : NULL;
    const StepList *values = !key                   ? NULL
                             : *key == LITERAL_MARK ? &(StepList){&step, 1, 1}
                             : body->function       ? NULL
                                                    : module_values(resolver, body->module, key);
    if (!values)
        return false;
    EACH (value, values) {
        size_t fewest = *value == step ? 1 : 2; // a loop over one string takes its letters
        if ((*value)->words.count < fewest || (*value)->words.count >= MAX_KEYS)
            return false;
        EACH (word, &(*value)->words) {
            if (**word != LITERAL_MARK ||
                safe_fnmatch("+([A-Za-z0-9_])", *word + 1, FNM_EXTMATCH) != 0)
                return false;
            map_add(resolver->graph->arena, &traits->global_names, *word + 1);
        }
    }
    return true;
}

static void note_traits(NameResolver *resolver, ModuleTraits *traits, const Body *body)
{
    Arena *arena = resolver->graph->arena;
    // __getattr__ and __dir__ only look names up, or cache those that were looked up.
    const char *name = body->function ? body->function->name : NULL;
    bool is_lookup = str_equal(name, "__getattr__") || str_equal(name, "__dir__");
    bool has_globals = false, has_update = false;
    EACH (step, body->steps) {
        if (step->kind == STEP_GLOBAL)
            map_add(arena, &traits->global_names, step->name);
        if (!is_lookup && step->is_item && str_equal(step->name, "globals"))
            traits->writes_globals |= !note_global_keys(resolver, traits, body, step);
        traits->writes_globals |= !is_lookup && writes_globals(body, step);
        traits->replaces_itself |= writes_sys_modules(step) && step->words.count == 1 &&
                                   str_equal(step->words.items[0], "__name__");
        traits->changes_import_path |= changes_list(step, "__path__");
        traits->adds_hook |= changes_list(step, "meta_path");
        has_globals |= str_equal(step->name, "globals");
        has_update |= str_equal(step->name, ".update") && has_word_ending(step, "__dict__");
    }
    traits->changes_import_path |= has_globals && has_update;
}

static const ModuleTraits *traits_of(NameResolver *resolver, PythonModule *module)
{
    static const char *words[] = {"globals",   "global",      "__name__", "__path__",
                                  "meta_path", "global_enum", "exec",     "locals",
                                  "vars",      "eval",        "f_locals"};
    Arena *arena = resolver->graph->arena;
    ModuleTraits *traits = map_get(&resolver->traits, module->path);
    if (traits)
        return traits;
    map_put(arena, &resolver->traits, module->path, traits = NEW(arena, ModuleTraits));
    SCRATCH(scratch, arena);
    Bodies bodies =
        functions_that_mention(scratch, resolver->graph->modules, &(PythonModules){&module, 1, 1},
                               &(Strings){words, COUNT(words), COUNT(words)});
    EACH (body, &bodies)
        note_traits(resolver, traits, body);
    EACH (word, &module->outline->spelled)
        map_add(arena, &traits->spelled, *word);
    return traits;
}

static bool is_lazy_package(const ModuleTraits *traits, const PythonModule *module)
{
    return traits->replaces_itself && module->outline->has_typing_block;
}

bool has_known_names(NameResolver *resolver, PythonModule *module)
{
    const Outline *outline = module_outline(resolver->graph->modules, module);
    return module->kind == MODULE_SOURCE && outline->binds_names && !outline->is_incomplete;
}

// Whether a function tests for a part of the name, as transformers does for "TokenizerFast".
static bool tests_part_of(const PythonFunction *function, const char *name)
{
    EACH (step, &function->steps) {
        const char *test = last_part(step->name);
        bool is_start = str_equal(test, "startswith");
        if (step->kind != STEP_CALL || (!is_start && !str_equal(test, "endswith")))
            continue;
        EACH (word, &step->words)
            if (**word != LITERAL_MARK || (is_start ? str_starts : str_ends)(name, *word + 1))
                return true;
    }
    return false;
}

// Whether a module's __getattr__ may answer for a name that its file does not spell.
static bool may_answer(NameResolver *resolver, Callee getter, const char *name)
{
    bool can_refuse = false;
    EACH (step, &getter.function->steps) {
        can_refuse |= step->kind == STEP_RAISE && str_equal(step->name, "AttributeError");
        // __getattr__ may ask another module: getattr(_impl, name), or a table that it imports.
        if (step->kind == STEP_IMPORT && step->member && step->reach == ANSWER_YES)
            return true;
        bool is_asking = str_equal(step->name, "getattr") || str_equal(step->name, "hasattr");
        if (is_asking &&
            (step->catches || step->reach == ANSWER_YES || str_equal(step->name, "hasattr")))
            return true;
        // tilelang passes on, under a condition, the names of a module that it imports.
        const NameBinding *asked =
            is_asking && step->words.count
                ? module_binding(resolver, getter.module, step->words.items[0])
                : NULL;
        if (asked && asked->import)
            return true;
        if (step->kind == STEP_CALL && step->reach == ANSWER_YES &&
            resolve_callee(resolver, &(Frame){getter.module, .enters_any_package = true},
                           step->name)
                .function)
            return true;
    }
    EACH (step, &getter.module->outline->steps) {
        if (step->kind != STEP_IMPORT || !step->member || step->reach == ANSWER_NO)
            continue;
        const char *bound = step->alias ? step->alias : step->member;
        EACH (inner, &getter.function->steps) {
            size_t length = strlen(bound);
            bool is_used = strings_contain(&inner->words, bound) ||
                           (str_starts(inner->name, bound) && inner->name[length] == '.');
            if (is_used && step->name[0] == '.')
                return true;
        }
    }
    return !can_refuse || tests_part_of(getter.function, name);
}

// Whether a __getattr__ keeps an error message for the name, as numpy's does for `np.float`.
static bool has_refusal(NameResolver *resolver, Callee getter, const char *name)
{
    SCRATCH(scratch, resolver->graph->arena);
    EACH (step, &getter.function->steps) {
        if (step->kind != STEP_RAISE)
            continue;
        Mentions table = trace_words(scratch, resolver, &(Frame){getter.module}, &step->words);
        if (strings_contain(&table.literals, name))
            return true;
    }
    return false;
}

// Whether the class or factory that a lazy module passes its `__name__` to may answer for the name.
static bool helper_may_answer(NameResolver *resolver, PythonModule *module, const char *name)
{
    EACH (step, &module_outline(resolver->graph->modules, module)->steps) {
        if (step->kind != STEP_CALL || !strings_contain(&step->words, "__name__"))
            continue;
        PythonModule *home =
            resolve_callee(resolver, &(Frame){module, .enters_any_package = true}, step->name)
                .module;
        home = home ? home : dotted_value(resolver, module, step->name).module;
        for (size_t i = 0; home && home->outline && i < home->outline->functions.count; i++) {
            const PythonFunction *function = &home->outline->functions.items[i];
            if (str_equal(function->name, "__getattr__") &&
                tests_part_of(module_function(resolver->graph->modules, home, function), name))
                return true;
        }
    }
    return false;
}

// Whether the module may come to have the name, although no statement of its body binds it.
static bool may_compute(NameResolver *resolver, PythonModule *module, const char *name)
{
    if (!has_known_names(resolver, module))
        return module->kind != MODULE_NAMESPACE || module->stub ||
               may_be_installed_unseen(resolver->graph->modules, module, name);
    const ModuleTraits *traits = traits_of(resolver, module);
    bool is_lazy = is_lazy_package(traits, module);
    if (map_get(&traits->global_names, name) || module->outline->is_incomplete ||
        (!is_lazy && (traits->writes_globals || traits->replaces_itself ||
                      traits->changes_import_path || traits->adds_hook)))
        return true;
    bool has_getter = module_binding(resolver, module, "__getattr__");
    if (!is_lazy && !has_getter)
        return false;
    Callee getter = resolve_callee(resolver, &(Frame){module}, "__getattr__");
    bool is_own_getter = getter.function && getter.module == module;
    if (!traits->spelled.count || (map_get(&traits->spelled, name) &&
                                   !(is_own_getter && has_refusal(resolver, getter, name))))
        return true;
    if (is_own_getter)
        return may_answer(resolver, getter, name);
    return !module->outline->has_typing_block || helper_may_answer(resolver, module, name);
}

typedef struct {
    Arena *arena;
    NameResolver *resolver;
    const char *name;
    const char *plain_name; // in lower case, with no underscores
    Map seen;
    int depth;
    PythonModules passed; // the modules that do not bind the name
} NameSearch;

static bool binds(NameResolver *resolver, PythonModule *module, const char *name)
{
    return module_binding(resolver, module, name) ||
           look_up_module_in(resolver->graph->modules, &module->folders, name).exists != ANSWER_NO;
}

static const char *without_case(Arena *arena, const char *name)
{
    Strings words = str_split(arena, str_lower(arena, name), "_");
    return str_join(arena, &words, "");
}

static bool search_module(NameSearch *search, PythonModule *module);

// transformers star-imports hundreds of models for type checkers, so the likely ones go first.
static bool search_stars(NameSearch *search, PythonModule *module, bool are_likely)
{
    EACH (star, star_imports(search->resolver, module)) {
        const char *stem = without_case(search->arena, last_part((*star)->name));
        if (str_starts(search->plain_name, stem) != are_likely)
            continue;
        const ImportChain *chain = resolve_import(search->resolver, module, (*star)->name);
        if (chain->last ? search_module(search, chain->last)
                        : chain->exists != ANSWER_NO || (*star)->reach == ANSWER_YES ||
                              (chain->modules.count && (*star)->reach != ANSWER_NO))
            return true;
    }
    return false;
}

// Whether the names of a lazy package stand only in star imports for type checkers. diffusers puts
// its imports under `if TYPE_CHECKING or DIFFUSERS_SLOW_IMPORT`.
static bool lists_no_names(NameResolver *resolver, PythonModule *module)
{
    if (!module->outline->has_typing_block || !module->outline->spelled.count)
        return false;
    bool has_star = false;
    EACH (step, &module->outline->steps) {
        if (step->kind != STEP_IMPORT || step->reach == ANSWER_YES)
            continue;
        if (str_equal(step->member, "*"))
            has_star = true;
        else if (step->reach == ANSWER_NO || step->name[0] == '.')
            return false;
    }
    return has_star || traits_of(resolver, module)->replaces_itself;
}

// A lazy package that lists no names may export those of any of its files, as transformers' models
// do.
static bool search_lazy_files(NameSearch *search, PythonModule *module)
{
    if (!lists_no_names(search->resolver, module))
        return false;
    PythonModules files = submodules_of(search->resolver->graph->modules, module);
    EACH (file, &files)
        if (search_module(search, *file))
            return true;
    return false;
}

static bool search_beyond(NameSearch *search, PythonModule *module)
{
    return search_module(search, stub_of(search->resolver->graph->modules, module)) ||
           search_stars(search, module, true) || search_stars(search, module, false) ||
           search_lazy_files(search, module);
}

// Whether the module may bind the name: by itself, by its stub or by a star import.
static bool search_module(NameSearch *search, PythonModule *module)
{
    enum { MAX_DEPTH = 64 };
    if (!module || !map_add(search->arena, &search->seen, module->path))
        return false;
    if (module->kind == MODULE_NATIVE || search->depth == MAX_DEPTH ||
        binds(search->resolver, module, search->name))
        return true;
    PUSH(search->arena, &search->passed, module);
    search->depth++;
    bool may = search_beyond(search, module);
    search->depth--;
    return may;
}

// A lazy package exports only the names that its files spell, whatever their __getattr__ would
// answer.
static bool is_hidden_by_lazy_package(NameResolver *resolver, PythonModule *package,
                                      PythonModule *file, const char *name)
{
    if (!has_known_names(resolver, package) || !has_known_names(resolver, file) ||
        !is_lazy_package(traits_of(resolver, package), package))
        return false;
    const ModuleTraits *traits = traits_of(resolver, file);
    return !traits->replaces_itself && traits->spelled.count && !map_get(&traits->spelled, name);
}

bool may_get_name_unbound(NameResolver *resolver, PythonModule *module, const char *name)
{
    if (str_starts(name, "__") || may_compute(resolver, module, name) ||
        look_up_module_in(resolver->graph->modules, &module->folders, name).exists != ANSWER_NO)
        return true;
    SCRATCH(scratch, resolver->graph->arena);
    NameSearch search = {scratch, resolver, name, without_case(scratch, name), .seen = {0}};
    map_add(scratch, &search.seen, module->path);
    if (search_beyond(&search, module))
        return true;
    EACH (other, &search.passed)
        if (may_compute(resolver, *other, name) &&
            !is_hidden_by_lazy_package(resolver, module, *other, name))
            return true;
    return false;
}

static bool is_known_to_be_dropped(NameResolver *resolver, PythonModule *module, const char *name)
{
    const ModuleFinder *finder = resolver->graph->modules;
    const PackageNode *owner = module_owner(resolver, module, NULL);
    Version release = is_in_standard_library(finder, module) ? (Version)V2(3, finder->minor)
                      : owner && owner->package->version ? version_parse(owner->package->version)
                                                         : (Version){0};
    return has_dropped_name(module_name(finder, module), release, name);
}

Answer module_has_name(NameResolver *resolver, PythonModule *module, const char *name)
{
    const NameBinding *binding = module_binding(resolver, module, name);
    if (binding ? binding->may_run : binds(resolver, module, name))
        return ANSWER_YES;
    bool may_have = may_get_name_unbound(resolver, module, name) &&
                    !is_known_to_be_dropped(resolver, module, name);
    return may_have ? ANSWER_UNSURE : ANSWER_NO;
}

bool may_hide_submodule(NameResolver *resolver, PythonModule *package, const char *name)
{
    if (!has_known_names(resolver, package))
        return false;
    EACH (star, star_imports(resolver, package)) {
        PythonModule *source = resolve_import(resolver, package, (*star)->name)->last;
        if (source && module_assigns(resolver, source, name))
            return true;
    }
    const ModuleTraits *traits = traits_of(resolver, package);
    return traits->writes_globals || map_get(&traits->global_names, name);
}

// Every sure call needs this, and traits_of() would outline each function that mentions `__name__`.
static const Map *global_statements_of(NameResolver *resolver, PythonModule *module)
{
    Arena *arena = resolver->graph->arena;
    Map *names = map_get(&resolver->global_statements, module->path);
    if (names)
        return names;
    map_put(arena, &resolver->global_statements, module->path, names = NEW(arena, Map));
    SCRATCH(scratch, arena);
    const char *keyword = "global";
    Bodies bodies =
        functions_that_mention(scratch, resolver->graph->modules, &(PythonModules){&module, 1, 1},
                               &(Strings){&keyword, 1, 1});
    EACH (body, &bodies)
        EACH (step, body->steps)
            if (step->kind == STEP_GLOBAL)
                map_add(arena, names, step->name);
    return names;
}

bool may_be_rebound(NameResolver *resolver, PythonModule *module, const char *name)
{
    const NameBinding *own = module_binding(resolver, module, name);
    EACH (star, star_imports(resolver, module)) {
        PythonModule *source = resolve_import(resolver, module, (*star)->name)->last;
        const NameBinding *other = source ? module_binding(resolver, source, name) : NULL;
        bool is_same = other && own && !other->is_defined && own->import &&
                       str_equal(other->import->member, own->import->member);
        if (other && !is_same && (*star)->reach != ANSWER_NO)
            return true;
    }
    return map_get(global_statements_of(resolver, module), name);
}

bool hook_may_know(NameResolver *resolver, PythonModule *module, const char *name)
{
    // The catalogue keeps no words of a module.
    if (!has_known_names(resolver, module) || !is_lazy_package(traits_of(resolver, module), module))
        return true;
    EACH (word, &module->outline->spelled)
        if (strcmp(name, *word) == 0 || (str_ends(*word, "_") && str_starts(name, *word)) ||
            (**word == '_' && str_ends(name, *word)))
            return true;
    return false;
}

// The catalogue keeps a module's whole body and only some of its functions. That cannot show which
// names it lacks, but does show whether it makes submodules.
static bool has_whole_body(NameResolver *resolver, PythonModule *module)
{
    const Outline *outline = module_outline(resolver->graph->modules, module);
    return has_known_names(resolver, module) || (outline->packed && !outline->is_incomplete);
}

bool may_make_submodule(NameResolver *resolver, PythonModule *package, const char *name)
{
    if (!has_whole_body(resolver, package))
        return may_compute(resolver, package, name);
    const ModuleTraits *traits = traits_of(resolver, package);
    if (traits->changes_import_path ||
        (traits->adds_hook && hook_may_know(resolver, package, name)) ||
        (traits->replaces_itself && !is_lazy_package(traits, package)))
        return true;
    // Native code often enters its submodules in sys.modules, as PyO3's does. A stub lists them.
    const NameBinding *binding = module_binding(resolver, package, name);
    if (binding && (binding->is_defined || binding->import->reach != ANSWER_NO))
        return !is_instance(resolver, package, name);
    EACH (star, star_imports(resolver, package)) {
        PythonModule *source = resolve_import(resolver, package, (*star)->name)->last;
        PythonModule *stub = source ? stub_of(resolver->graph->modules, source) : NULL;
        if (source && source->kind == MODULE_NATIVE &&
            (!stub || module_binding(resolver, stub, name)))
            return true;
    }
    return false;
}
