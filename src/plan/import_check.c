#include "plan/import_check.h"

#include "base/python_packaging.h"
#include "plan/read_ahead.h"
#include "scan/installed.h"
#include "tables/module_suppliers.h"
#include "tables/tables.h"

// The import ends at its first fault. A few more spare the user some rounds.
enum { MAX_FAULTS = 12, MAX_SUSPECTS = 256 };

// A module's body or a function. Every package's walk shares them.
typedef struct SureBody {
    SureSteps steps;
    const struct ImportWalk *last_walk;
} SureBody;

// The imports of one package.
typedef struct ImportWalk {
    Arena *arena;
    NameResolver *resolver;
    const PackageNode *node;
    const char *entry;
    const PythonModule *entry_module;
    Need need;
    SureImports found;
    PythonModules sources;         // that have run
    Map seen;                      // their paths, and the keys of other things that are met once
    VEC(const SureStep *) waiting; // on a suspect
    size_t suspect_count;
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

// Searching few modules first is quicker, and most patches lie in the two modules themselves
// or, as setuptools' does, in the top one.
static bool is_excused(ImportWalk *walk, Suspect *suspect)
{
    NameResolver *resolver = walk->resolver;
    if (suspect->excused_by && map_get(&walk->seen, suspect->excused_by->path))
        return true;
    if (++walk->suspect_count > MAX_SUSPECTS)
        return true;
    SCRATCH(scratch, walk->arena);
    PythonModules near = {0};
    const char *top = NULL;
    module_owner(resolver, suspect->user, &top);
    PythonModule *const likely[] = {suspect->user, suspect->provider,
                                    top ? find_module_at(resolver->graph->modules, top) : NULL};
    Map taken = {0};
    EACH_ROW (module, likely)
        if (*module && map_add(scratch, &taken, (*module)->path))
            PUSH(scratch, &near, *module);
    suspect->excused_by = find_patch(resolver, suspect, &near);
    if (!suspect->excused_by)
        suspect->excused_by = find_patch(resolver, suspect, &walk->sources);
    if (!suspect->excused_by && walk->need == NEED_ESSENTIAL) {
        PythonModules all = possibly_imported(scratch, resolver, &walk->sources);
        suspect->excused_by = find_patch(resolver, suspect, &all);
    }
    return suspect->excused_by;
}

// As the user declares it, without its marker. Several lines that differ by marker give the name.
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
    if (is_standard && finder->minor && fault.kind != IMPORT_UNREAD)
        fault.python = str_format(arena, "3.%u", finder->minor);
    const char *wanted =
        fault.provider ? fault.provider->name : module_supplier(arena, fault.module);
    if (fault.user)
        fault.requirement = requirement_for(arena, fault.user, wanted ? wanted : fault.module);
    fault.file = environment_shown_name(finder->environment, fault.path);
    fault.imported_for = walk->node->package;
    fault.entry = walk->entry;
    // A tool's own file often imports an extra, as jax.collect_profile does xprof.
    bool is_extra =
        walk->need == NEED_OPTIONAL && !fault.provider && suspect->user == walk->entry_module;
    fault.need = is_extra ? NEED_UNSEEN : walk->need;
    PUSH(arena, &walk->found.faults, fault);
}

static void judge_suspect(ImportWalk *walk, Suspect *suspect)
{
    const char *key = str_format(walk->arena, "%s %s", suspect->fault.module, suspect->missing);
    if (walk->found.faults.count < MAX_FAULTS && !map_get(&walk->seen, key) &&
        !is_excused(walk, suspect)) {
        map_add(walk->arena, &walk->seen, key);
        add_fault(walk, suspect);
    }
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
    if (!step->module->outline)
        read_sure_imports(resolver, step->module);
    map_put(walk->arena, &resolver->sure_bodies, key, body = NEW(walk->arena, SureBody));
    body->steps = sure_steps_of(resolver, step->module, step->function);
    return body;
}

// Depth first, so that suspects come in the order in which Python would meet them.
static void follow(ImportWalk *walk, const SureStep *first)
{
    SCRATCH(scratch, walk->arena);
    VEC(const SureStep *) stack = {0};
    PUSH(scratch, &stack, first);
    while (stack.count) {
        const SureStep *step = stack.items[--stack.count];
        if (step->suspect || (step->only_if && step != first)) {
            PUSH(walk->arena, &walk->waiting, step);
            continue;
        }
        SureBody *body = body_of(walk, step);
        if (body->last_walk == walk)
            continue;
        body->last_walk = walk;
        note_module(walk, step->module);
        for (size_t i = body->steps.count; i > 0; i--)
            PUSH(scratch, &stack, &body->steps.items[i - 1]);
    }
}

static void note_unread(ImportWalk *walk, size_t first)
{
    for (size_t i = first; i < walk->sources.count && walk->found.faults.count < MAX_FAULTS; i++) {
        PythonModule *module = walk->sources.items[i];
        if (module->outline->is_incomplete && !module->is_unsaved)
            add_fault(walk, &(Suspect){{IMPORT_UNREAD,
                                        module_name(walk->resolver->graph->modules, module),
                                        .path = module->path},
                                       module});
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
        follow(walk, &(SureStep){*module});
    for (size_t i = 0; i < walk->waiting.count; i++) {
        const SureStep *step = walk->waiting.items[i];
        if (step->only_if && !step->suspect && map_get(&walk->seen, step->module->path) &&
            !step->function)
            continue;
        if (step->suspect && step->only_if && is_excused(walk, step->suspect))
            continue;
        if (step->only_if && is_excused(walk, step->only_if))
            continue;
        if (step->suspect)
            judge_suspect(walk, step->suspect);
        else
            follow(walk, step);
    }
    walk->waiting.count = 0;
    if (need == NEED_ESSENTIAL)
        note_unread(walk, first);
}

// The module that `import NAME` gives, if it is this package's.
static PythonModule *main_module_of(NameResolver *resolver, const PackageNode *node)
{
    if (!node->main_top || node->is_shadowed ||
        graph_owner(resolver->graph, node->main_top, NULL) != node)
        return NULL;
    return find_module_at(resolver->graph->modules, node->main_top);
}

// These run as Python starts, and may change how modules are found.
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

static bool is_script(const PythonModule *module, const char *name)
{
    return str_equal(last_part(name), "__main__") ||
           (module->outline->has_main_test && !module->folders.count);
}

// Nobody may ever import these, and healthy packages keep modules for extras there.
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
    // A profile that gives a framework's import or a package's entries says what its users need.
    bool has_known_entries = node->framework || package_profile(node->package)->entries.count;
    if (top && is_asked_for && !has_known_entries && !walk->found.faults.count &&
        !walk->has_other_entries) {
        walk->has_other_entries = true;
        check_other_entries(walk, top);
    }
    EACH (fault, &walk->found.faults)
        PUSH(walk->arena, faults, *fault);
}
