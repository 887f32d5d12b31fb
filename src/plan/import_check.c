#include "plan/import_check.h"

#include "base/python_packaging.h"
#include "plan/read_ahead.h"
#include "scan/installed.h"
#include "tables/module_suppliers.h"
#include "tables/tables.h"

// The real import ends at its first fault. Reporting a few more spares the user some rounds.
enum { MAX_FAULTS = 12, MAX_WIDE_SEARCHES = 256 };

// A module's body or a function. Every package's walk shares them.
typedef struct SureBody {
    SureSteps steps;
    const struct ImportWalk *last_walk;
} SureBody;

// A step, and the imports and calls that lead to it.
typedef struct Route {
    const SureStep *step;
    const struct Route *outer; // NULL for the entry
} Route;

// The imports of one package.
typedef struct ImportWalk {
    Arena *arena;
    NameResolver *resolver;
    const PackageNode *node;
    const char *entry;
    const PythonModule *entry_module;
    Need need;
    bool is_undecided; // the entry is likely to be imported, and not sure to
    SureImports found;
    PythonModules sources; // the modules that have run
    Map seen;              // their paths, and keys for the faults and packages found so far
    VEC(Route) waiting;    // suspects, and steps that run only if a suspect raises
    PythonModule *last_patcher;
    size_t wide_searches;
    bool has_other_entries;
} ImportWalk;

static void add_source(ImportWalk *walk, PythonModule *module)
{
    if (module && module->kind == MODULE_SOURCE &&
        map_add(walk->arena, &walk->seen, module->path)) {
        module_outline(walk->resolver->graph->modules, module);
        PUSH(walk->arena, &walk->sources, module);
    }
}

// The user's requirement, without its marker. If every line has a marker, only the name.
static const char *requirement_for(Arena *arena, const Package *user, const char *name)
{
    const char *found = NULL, *key = package_key(arena, name);
    EACH (line, &user->requirements) {
        PythonRequirement requirement;
        if (user->is_conda_record || !str_equal(package_key(arena, *line), key) ||
            !python_requirement_parse(arena, *line, &requirement))
            continue;
        if (!requirement.marker)
            return str_format(arena, "%s%s", requirement.name, requirement.specifiers);
        found = requirement.name;
    }
    return found;
}

static const Package *package_of(NameResolver *resolver, const PythonModule *module)
{
    const PackageNode *owner =
        module && module->kind != MODULE_NAMESPACE ? module_owner(resolver, module, NULL) : NULL;
    return owner ? owner->package : NULL;
}

static void add_fault(ImportWalk *walk, const Suspect *suspect)
{
    Arena *arena = walk->arena;
    const ModuleFinder *finder = walk->resolver->graph->modules;
    ImportFault fault = suspect->fault;
    fault.user = package_of(walk->resolver, suspect->user);
    fault.provider = package_of(walk->resolver, suspect->provider);
    bool is_standard = suspect->provider ? is_in_standard_library(finder, suspect->provider)
                                         : is_standard_module(fault.module, 0) != ANSWER_NO;
    if (is_standard && finder->minor && fault.kind != IMPORT_UNREAD && fault.kind != IMPORT_RAISES)
        fault.python = str_format(arena, "3.%u", finder->minor);
    const char *wanted =
        fault.provider ? fault.provider->name : module_supplier(arena, fault.module);
    if (fault.user)
        fault.requirement = requirement_for(arena, fault.user, wanted ? wanted : fault.module);
    fault.file = environment_shown_name(finder->environment, fault.path);
    fault.imported_for = walk->node->package;
    fault.entry = walk->entry;
    // A script often imports an optional package: jax.collect_profile imports xprof.
    bool is_extra =
        walk->need == NEED_OPTIONAL && !fault.provider && suspect->user == walk->entry_module;
    fault.need = is_extra ? NEED_UNSEEN : walk->need;
    if (walk->is_undecided)
        fault.need = NEED_ESSENTIAL;
    fault.is_undecided |= walk->is_undecided;
    PUSH(arena, &walk->found.faults, fault);
}

static void add_unread(ImportWalk *walk, PythonModule *module)
{
    const char *name = module_name(walk->resolver->graph->modules, module);
    if (walk->need == NEED_ESSENTIAL && walk->found.faults.count < MAX_FAULTS)
        add_fault(walk, &(Suspect){{IMPORT_UNREAD, name, .path = module->path}, module});
}

// The modules that may have run. For a warning or a note, only those that are sure to have.
static PythonModules possible_patchers(ImportWalk *walk, Arena *arena)
{
    return walk->need == NEED_ESSENTIAL || walk->is_undecided
               ? possibly_imported(arena, walk->resolver, &walk->sources)
               : walk->sources;
}

// Most patches lie in the two modules themselves, in the top module as setuptools' does, or in the
// module that excused the last suspect, so those are searched first.
static PythonModule *find_nearby_patch(ImportWalk *walk, const Suspect *suspect)
{
    SCRATCH(scratch, walk->arena);
    const char *top = NULL;
    module_owner(walk->resolver, suspect->user, &top);
    PythonModule *const likely[] = {walk->last_patcher, suspect->user, suspect->provider,
                                    top ? find_module_at(walk->resolver->graph->modules, top)
                                        : NULL};
    PythonModules near = {0};
    Map taken = {0};
    EACH_ROW (module, likely)
        if (*module && map_add(scratch, &taken, (*module)->path))
            PUSH(scratch, &near, *module);
    return find_patch(walk->resolver, suspect, &near);
}

static bool is_excused(ImportWalk *walk, Suspect *suspect)
{
    if (suspect->fault.kind == IMPORT_RAISES)
        return false;
    if ((suspect->excused_by && map_get(&walk->seen, suspect->excused_by->path)) ||
        (suspect->excused_by = find_nearby_patch(walk, suspect)))
        return true;
    if (++walk->wide_searches > MAX_WIDE_SEARCHES || !walk->resolver->lookups) {
        add_unread(walk, suspect->user);
        return true;
    }
    SCRATCH(scratch, walk->arena);
    PythonModule *patcher = find_patch(walk->resolver, suspect, &walk->sources);
    if (!patcher) {
        PythonModules all = possible_patchers(walk, scratch);
        patcher =
            all.count > walk->sources.count ? find_patch(walk->resolver, suspect, &all) : NULL;
    }
    walk->last_patcher = patcher ? patcher : walk->last_patcher;
    suspect->excused_by = patcher;
    return patcher;
}

// Whether a monkeypatch may keep the import from reaching the step.
static bool may_be_diverted(ImportWalk *walk, const Route *route)
{
    SCRATCH(scratch, walk->arena);
    PythonModules patchers = possible_patchers(walk, scratch);
    for (route = route->outer; route->outer; route = route->outer)
        if (may_be_replaced(walk->resolver, route->step, &patchers))
            return true;
    return false;
}

// Outside the top module, packages raise and exit on purpose. A module that is only likely to run
// may be meant for an extra, so only a clash between two installed packages counts there.
static bool is_worth_judging(ImportWalk *walk, const Suspect *suspect)
{
    if (!walk->is_undecided)
        return walk->need == NEED_ESSENTIAL ||
               (suspect->fault.kind != IMPORT_RAISES && !suspect->fault.is_undecided);
    const Package *provider = package_of(walk->resolver, suspect->provider);
    return provider && provider != package_of(walk->resolver, suspect->user);
}

static void judge_suspect(ImportWalk *walk, const Route *route)
{
    Suspect *suspect = route->step->suspect, *only_if = route->step->only_if;
    const char *key = str_format(walk->arena, "%s %s %d", suspect->fault.module, suspect->missing,
                                 suspect->fault.is_undecided);
    if (walk->found.faults.count == MAX_FAULTS || map_get(&walk->seen, key) ||
        !is_worth_judging(walk, suspect) || is_excused(walk, suspect) ||
        (only_if && is_excused(walk, only_if)) || may_be_diverted(walk, route))
        return;
    map_add(walk->arena, &walk->seen, key);
    if (walk->found.faults.count < MAX_FAULTS)
        add_fault(walk, suspect);
}

static void note_module(ImportWalk *walk, PythonModule *module)
{
    PackageNode *owner =
        module->kind == MODULE_NAMESPACE ? NULL : module_owner(walk->resolver, module, NULL);
    if (walk->need != NEED_ESSENTIAL)
        owner = NULL;
    if (owner && owner != walk->node && map_add(walk->arena, &walk->seen, owner->key))
        PUSH(walk->arena, &walk->found.packages, owner);
    add_source(walk, module);
}

static SureBody *body_of(ImportWalk *walk, const SureStep *step)
{
    NameResolver *resolver = walk->resolver;
    const char *key =
        step->function ? str_address(walk->arena, step->function) : step->module->path;
    SureBody *body = map_get(&resolver->sure_bodies, key);
    if (body)
        return body;
    if (!step->function)
        read_sure_imports(resolver, step->module);
    map_put(walk->arena, &resolver->sure_bodies, key, body = NEW(walk->arena, SureBody));
    body->steps = sure_steps_of(resolver, step->module, step->function);
    return body;
}

// Depth first, so that suspects come in the order in which Python would meet them.
static void follow(ImportWalk *walk, Route first)
{
    SCRATCH(scratch, walk->arena);
    VEC(Route) stack = {0};
    PUSH(scratch, &stack, first);
    while (stack.count) {
        Route route = stack.items[--stack.count];
        const SureStep *step = route.step;
        if (step->suspect || (step->only_if && step != first.step)) {
            PUSH(walk->arena, &walk->waiting, route);
            continue;
        }
        SureBody *body = body_of(walk, step);
        if (body->last_walk == walk)
            continue;
        body->last_walk = walk;
        note_module(walk, step->module);
        const Route *outer = arena_copy(walk->arena, &route, sizeof route);
        for (size_t i = body->steps.count; i > 0; i--)
            PUSH(scratch, &stack, {&body->steps.items[i - 1], outer});
    }
}

static void check_entry(ImportWalk *walk, PythonModule *top, const char *name, Need need)
{
    walk->entry = name;
    walk->need = need;
    size_t first = walk->sources.count;
    const ImportChain *chain = resolve_import(walk->resolver, top, name);
    walk->entry_module = chain->last;
    EACH (module, &chain->modules)
        follow(walk, (Route){arena_copy(walk->arena, &(SureStep){*module}, sizeof(SureStep))});
    for (size_t i = 0; i < walk->waiting.count; i++) {
        Route route = walk->waiting.items[i];
        if (route.step->suspect)
            judge_suspect(walk, &route);
        else if (!map_get(&walk->seen, route.step->module->path) &&
                 !is_excused(walk, route.step->only_if))
            follow(walk, route);
    }
    walk->waiting.count = 0;
    for (size_t i = first; i < walk->sources.count; i++)
        if (walk->sources.items[i]->outline->is_incomplete && !walk->sources.items[i]->is_unsaved)
            add_unread(walk, walk->sources.items[i]);
    if (!walk->resolver->lookups) // past that limit, calls are not followed
        add_unread(walk, top);
}

// The package's top module. NULL if another package shadows it.
static PythonModule *main_module_of(NameResolver *resolver, const PackageNode *node)
{
    if (!node->main_module || node->is_shadowed ||
        graph_owner(resolver->graph, node->main_module, NULL) != node)
        return NULL;
    return find_module_at(resolver->graph->modules, node->main_module);
}

// The modules that .pth files import run as Python starts, and may change how modules are found.
static void add_startup_hooks(ImportWalk *walk, const PythonModule *top)
{
    ModuleFinder *finder = walk->resolver->graph->modules;
    EACH (name, &finder->environment->hooks) {
        PythonModule *hook = resolve_import(walk->resolver, top, *name)->last;
        if (hook && !is_in_standard_library(finder, hook))
            add_source(walk, hook);
    }
    add_source(walk, find_top_module(finder, "sitecustomize"));
}

static ImportWalk *walk_of(NameResolver *resolver, const PackageNode *node)
{
    Arena *arena = resolver->graph->arena;
    const char *key = str_address(arena, node);
    ImportWalk *walk = map_get(&resolver->import_walks, key);
    if (walk)
        return walk;
    map_put(arena, &resolver->import_walks, key, walk = NEW(arena, ImportWalk));
    *walk = (ImportWalk){arena, resolver, node};
    PythonModule *top = main_module_of(resolver, node);
    if (!top)
        return walk;
    add_startup_hooks(walk, top);
    check_entry(walk, top, module_name(resolver->graph->modules, top), NEED_ESSENTIAL);
    EACH (entry, &package_profile(node->package)->entries)
        check_entry(walk, top, *entry, NEED_ESSENTIAL);
    return walk;
}

const SureImports *sure_imports_of(NameResolver *resolver, const PackageNode *node)
{
    return &walk_of(resolver, node)->found;
}

// Whether the package imports its modules from a listing of its folder. basicsr fills its
// registries that way, with import_module(f"basicsr.data.{name}").
static bool imports_by_listing(ImportWalk *walk, PythonModule *module)
{
    bool has_listing = false;
    EACH (step, &module->outline->steps) {
        if (step->kind != STEP_CALL || step->catches || step->reach == ANSWER_NO)
            continue;
        const char *callee = last_part(step->name);
        has_listing |=
            safe_fnmatch("@(listdir|scandir|iterdir|glob|iter_modules)", callee, FNM_EXTMATCH) == 0;
        if (!has_listing || !is_import_function(callee))
            continue;
        const char *own = str_format(walk->arena, "%c?(%s|[*]).[*]", LITERAL_MARK,
                                     module_name(walk->resolver->graph->modules, module));
        EACH (word, &step->words)
            if (safe_fnmatch(own, *word, FNM_EXTMATCH) == 0)
                return true;
    }
    return false;
}

// The listing may be filtered, so a fault in one of its modules makes the verdict unknown.
static void check_listed_modules(ImportWalk *walk, PythonModule *top)
{
    ModuleFinder *finder = walk->resolver->graph->modules;
    walk->is_undecided = true;
    for (size_t i = 0; i < walk->sources.count; i++) {
        PythonModule *package = walk->sources.items[i];
        if (!package->folders.count || !imports_by_listing(walk, package))
            continue;
        PythonModules listed = submodules_of(finder, package);
        EACH (module, &listed)
            if (last_part(module_name(finder, *module))[0] != '_')
                check_entry(walk, top, module_name(finder, *module), NEED_OPTIONAL);
    }
    walk->is_undecided = false;
}

static bool is_script(const PythonModule *module, const char *name)
{
    return str_equal(last_part(name), "__main__") ||
           (module->outline->has_main_test && !module->folders.count);
}

// Scripts and direct submodules may never be imported, and often need optional packages.
static void check_other_entries(ImportWalk *walk, PythonModule *top)
{
    ModuleFinder *finder = walk->resolver->graph->modules;
    EACH (script, &walk->node->package->script_modules)
        check_entry(walk, top, *script, NEED_OPTIONAL);
    PythonModules below = submodules_of(finder, top);
    read_outlines(finder, &below);
    for (int scripts = 1; scripts >= 0; scripts--) {
        EACH (module, &below) {
            const char *name = module_name(finder, *module), *own = last_part(name);
            bool is_public = own[0] != '_' || str_equal(own, "__main__");
            if (is_public && is_script(*module, name) == scripts &&
                !is_named_like_a_side_folder(own) && !str_starts(own, "test") &&
                !str_equal(own, "conftest") && !str_equal(own, "setup"))
                check_entry(walk, top, name, scripts ? NEED_OPTIONAL : NEED_UNSEEN);
        }
    }
}

void check_imports(NameResolver *resolver, const PackageNode *node, bool is_asked_for,
                   ImportFaults *faults)
{
    ImportWalk *walk = walk_of(resolver, node);
    PythonModule *top = main_module_of(resolver, node);
    // A profile that describes a framework, or lists entries, already says what users import.
    bool has_known_entries = node->framework || package_profile(node->package)->entries.count;
    if (top && is_asked_for && !has_known_entries && !walk->found.faults.count &&
        !walk->has_other_entries) {
        walk->has_other_entries = true;
        check_listed_modules(walk, top);
        check_other_entries(walk, top);
    }
    APPEND(walk->arena, faults, &walk->found.faults);
}
