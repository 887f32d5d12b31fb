#include "plan/imports.h"

#include <string.h>

#include "base/path.h"
#include "plan/import_check.h"
#include "plan/walker.h"
#include "scan/installed.h"

// Past these limits, the rest of a package's Python is treated as code that could not be read.
enum { MAX_DEPTH = 400, MAX_STEPS = 2 << 20, MAX_ACTIONS = 1 << 16 };

// False if `key` has been walked before, with at least this sureness.
static bool is_new(const Walker *walker, Map *done, const char *key, Answer sureness)
{
    static const char levels[4];
    const char *before = map_get(done, key);
    if (before && before - levels >= sureness)
        return false;
    map_put(walker->scratch, done, key, levels + sureness);
    return true;
}

static bool is_new_module(Walker *walker, const PythonModule *module, Answer sureness)
{
    while (walker->modules.count <= module->number)
        PUSH(walker->scratch, &walker->modules, 0);
    if (walker->modules.items[module->number] > sureness)
        return false;
    walker->modules.items[module->number] = (uint8_t)(1 + sureness);
    return true;
}

// Whether a failure under this guard would make the import raise.
static Answer would_raise(Guard guard)
{
    return guard.catches ? ANSWER_NO : guard.is_certain ? ANSWER_YES : ANSWER_UNSURE;
}

static Guard guard_of(Guard outer, const PythonStep *step, Answer reach)
{
    return (Guard){outer.is_certain && reach == ANSWER_YES, outer.catches | step->catches,
                   outer.is_last_resort};
}

// The guard for the steps that this one leads to. Inside a `try` they are not certain to run, since
// an earlier one may raise.
static Guard guard_inside(Guard guard)
{
    return (Guard){guard.is_certain && !guard.catches, guard.catches, guard.is_last_resort};
}

static Action action_at(const Walker *walker, const Frame *frame, const PythonStep *step,
                        Guard guard, unsigned error)
{
    bool is_caught = guard.catches & error;
    Action action = {ACTION_IMPORT,  guard.is_certain && !is_caught,
                     is_caught,      guard.is_last_resort,
                     walker->global, walker->lazy};
    action.is_in_function = frame && frame->function;
    action.is_secondary = walker->is_secondary;
    if (frame && step)
        action.named_at = str_format(
            walker->arena, "%s:%u",
            environment_shown_name(walker->graph->environment, frame->module->path), step->line);
    return action;
}

static void add_action(Walker *walker, Action action)
{
    Answer sureness = action.is_certain ? ANSWER_YES : action.is_caught ? ANSWER_NO : ANSWER_UNSURE;
    if (walker->trace.actions.count < MAX_ACTIONS &&
        (!action.path || is_new(walker, &walker->files, action.path, sureness)))
        PUSH(walker->arena, &walker->trace.actions, action);
}

static void note_package(Walker *walker, PackageNode *owner, Guard guard)
{
    bool is_certain = would_raise(guard) == ANSWER_YES;
    if (!owner || owner == walker->node ||
        !is_new(walker, &walker->packages, owner->key, is_certain))
        return;
    PUSH(walker->arena, is_certain ? &walker->trace.imported : &walker->trace.maybe_imported,
         owner);
    if (owner->framework)
        add_action(walker, (Action){ACTION_FRAMEWORK, is_certain, .framework = owner->framework});
}

static void run_steps(Walker *walker, const Frame *frame, const PythonSteps *steps, Guard guard);

void walk_module(Walker *walker, PythonModule *module, Guard guard)
{
    const Outline *outline = module_outline(walker->graph->modules, module);
    const PackageNode *owner = module_owner(walker->resolver, module, NULL);
    if (outline->is_incomplete && owner)
        add_action(walker, action_of_unread_code(walker->resolver, owner));
    bool global = walker->global, lazy = walker->lazy;
    guard.is_last_resort = false;
    run_steps(walker, &(Frame){module}, &outline->steps, guard_inside(guard));
    walker->global = global;
    walker->lazy = lazy;
}

static void import_module(Walker *walker, const Frame *frame, const PythonStep *step,
                          PythonModule *module, Guard guard)
{
    if (module->kind == MODULE_NAMESPACE)
        return;
    PackageNode *owner = module_owner(walker->resolver, module, NULL);
    if (frame && owner && owner != walker->node && !guard.catches &&
        module_owner(walker->resolver, frame->module, NULL) == walker->node &&
        map_add(walker->scratch, &walker->unguarded, owner->key))
        PUSH(walker->arena, &walker->trace.unguarded, owner);
    if (!is_new_module(walker, module, would_raise(guard)))
        return;
    note_package(walker, owner, guard);
    bool is_own = owner == walker->node || !step;
    if (!is_own && (!owner || owner->framework))
        return;
    if (module->kind != MODULE_SOURCE) {
        unsigned error =
            module->kind == MODULE_ABSENT ? CATCHES_ABSENT_MODULE : CATCHES_IMPORT_ERROR;
        Action action = action_at(walker, frame, step, guard, error);
        action.path = module->path;
        add_action(walker, action);
    } else if (walker->follows_imports) {
        walk_module(walker, module, guard);
    }
}

// A module that is not on sys.path may be in a folder that the package has put there.
static void import_own_module_named(Walker *walker, const Frame *frame, const PythonStep *step,
                                    const char *name, Guard guard)
{
    const PackageNode *owner = module_owner(walker->resolver, frame->module, NULL);
    guard.is_certain = false;
    for (size_t i = 0; owner && i < MIN(owner->modules.count, MAX_ACTIONS); i++) {
        const char *path = owner->modules.items[i]->inner_path, *file = path_name(path);
        bool is_exact = str_starts(file, name) && file[strlen(name)] == '.';
        walker->steps++;
        if (!is_exact && !(strchr(name, '*') && literal_names_file(name, file)))
            continue;
        Action action = action_at(walker, frame, step, guard, CATCHES_IMPORT_ERROR);
        action.path = path;
        add_action(walker, action);
    }
}

static const ImportChain *import_name(Walker *walker, const Frame *frame, const PythonStep *step,
                                      const char *name, Guard guard)
{
    const ImportChain *chain = resolve_import(walker->resolver, frame->module, name);
    EACH (module, &chain->modules)
        import_module(walker, frame, step, *module, guard);
    if (!chain->modules.count && chain->exists != ANSWER_YES && name[0] != '.')
        import_own_module_named(walker, frame, step, name, guard);
    return chain;
}

// cv2 puts its folder on sys.path, takes itself out of sys.modules and imports its name again, to
// get its native module.
static void import_native_twin(Walker *walker, const Frame *frame, const PythonStep *step,
                               const char *name, Guard guard)
{
    PythonModule *twin = find_module_in(walker->graph->modules, &frame->module->folders, name);
    if (twin && twin->kind == MODULE_NATIVE)
        import_module(walker, frame, step, twin, guard);
}

static bool changes_sys_path(const PythonFunction *function)
{
    EACH (step, &function->steps)
        if (changes_list(step, "sys.path"))
            return true;
    return false;
}

static void run_import(Walker *walker, const Frame *frame, const PythonStep *step, Guard guard)
{
    const ImportChain *chain = import_name(walker, frame, step, step->name, guard);
    if (chain->last && chain->last == frame->module && !step->member && frame->function &&
        changes_sys_path(frame->function))
        import_native_twin(walker, frame, step, step->name, guard);
    PythonModule *module = chain->last, *member = imported_submodule(walker->resolver, chain, step);
    if (!member)
        return;
    // After `except ImportError: _C = None`, other modules import that value and not the submodule.
    if (module != frame->module && is_followed(walker->resolver, module) &&
        module_assigns(walker->resolver, module, step->member))
        guard = (Guard){false, CATCHES_ALL, false};
    else if (module != frame->module && may_hide_submodule(walker->resolver, module, step->member))
        guard.is_certain = false;
    import_module(walker, frame, step, member, guard);
}

static void run_import_call(Walker *walker, const Frame *frame, const PythonStep *call, Guard guard)
{
    const char *spelled = module_named_by_call(walker->resolver, frame, call);
    const PythonModule *module =
        spelled ? import_name(walker, frame, call, spelled, guard)->last : NULL;
    if (module && module == frame->module)
        import_native_twin(walker, frame, call, spelled, guard);
    if (module)
        return;
    SCRATCH(scratch, walker->scratch);
    Mentions mentions = trace_words(scratch, walker->resolver, frame, &call->words);
    walker->needs_arguments |= mentions.needs_whole_argument;
    guard.is_certain = false;
    EACH (literal, &mentions.literals) {
        const char *last = last_part(*literal);
        if (*last &&
            (strchr(*literal, '*') || !import_name(walker, frame, call, *literal, guard)->last))
            import_own_module_named(walker, frame, call, last, guard);
    }
}

// The function, and everything but its arguments that bears on the actions of a call. A load seeks
// its file in each package on the call stack.
static const char *call_key(const Walker *walker, const char *function, const Frame *caller,
                            Guard guard)
{
    Arena *scratch = walker->scratch;
    Strings tops = {0};
    for (const char *top; caller; caller = caller->caller)
        if (module_owner(walker->resolver, caller->module, &top) && top)
            strings_add_new(scratch, &tops, top);
    return str_format(scratch, "%s %u %d%d%d%d%d %s", function, (unsigned)guard.catches,
                      guard.is_certain, guard.is_last_resort, walker->is_secondary, walker->global,
                      walker->lazy, str_join(scratch, &tops, ":"));
}

// A function that loads is walked again if another call may load more. Without that condition,
// jax's discovery of plug-ins would be walked 200,000 times, once for each chain of calls that
// reaches it.
bool walk_function(Walker *walker, Callee callee, const Frame *caller, const PythonStep *call,
                   Guard guard)
{
    const char *key = str_address(walker->scratch, callee.function);
    guard = guard_inside(guard);
    guard.is_certain &= !callee.is_guess;
    guard.is_last_resort = guard.is_certain && callee.function->ends_by_raising;
    if (!is_new(walker, &walker->functions, key, would_raise(guard)))
        return false;
    size_t before = walker->loading_calls;
    bool varies = false;
    if (map_get(&walker->settled, key) &&
        map_get(&walker->settled, call_key(walker, key, caller, guard)))
        walker->loading_calls++;
    else
        run_steps(walker,
                  &(Frame){callee.module, callee.function, call, caller, .uses_arguments = &varies},
                  &callee.function->steps, guard);
    if (walker->loading_calls == before)
        return false;
    map_put(walker->scratch, &walker->functions, key, NULL);
    if (!varies) {
        map_add(walker->scratch, &walker->settled, key);
        map_add(walker->scratch, &walker->settled, call_key(walker, key, caller, guard));
    }
    return true;
}

static void run_load(Walker *walker, const Frame *frame, const PythonStep *call, Guard guard)
{
    enum { STEPS_OF_A_LOAD = 1000 };
    walker->loading_calls++;
    walker->steps += STEPS_OF_A_LOAD;
    SCRATCH(scratch, walker->scratch);
    Mentions mentions = trace_words(scratch, walker->resolver, frame, &call->words);
    walker->needs_arguments |= mentions.needs_arguments;
    if (walker->is_trial)
        return;
    bool is_import = loads_a_module(call);
    // importlib only prepares a module, which may run under another guard.
    guard.is_certain &= !is_import;
    Action action = action_at(walker, frame, call, guard, CATCHES_OS_ERROR);
    action.is_caught |= is_import;
    Actions actions = actions_of_load(walker->resolver, frame, call, mentions, action);
    EACH (each, &actions)
        add_action(walker, *each);
}

static void set_flags(Walker *walker, const Frame *frame, const PythonStep *call)
{
    SCRATCH(scratch, walker->scratch);
    Mentions mentions = trace_words(scratch, walker->resolver, frame, &call->words);
    for (const Frame *each = frame; each; each = each->caller) // the flags outlast these calls
        if (each->uses_arguments)
            *each->uses_arguments = true;
    EACH (name, &mentions.names) {
        walker->global |= str_ends(*name, "RTLD_GLOBAL");
        walker->lazy |= str_ends(*name, "RTLD_LAZY");
    }
}

bool names_own_file(const CallFilter *filter, const PythonStep *call)
{
    EACH (word, &call->words)
        if (**word == LITERAL_MARK && map_get(&filter->file_names, path_name(*word + 1)))
            return true;
    return false;
}

// Whether the call cannot lead to a load. The filter lists only this package's functions, so it
// rules out no call in another package's code.
static bool is_filtered_out(Walker *walker, const Frame *frame, const PythonStep *call)
{
    const CallFilter *filter = walker->filter;
    return filter && !map_get(&filter->callees, last_part(call->name)) &&
           !names_own_file(filter, call) &&
           module_owner(walker->resolver, frame->module, NULL) == walker->node;
}

static void run_call(Walker *walker, const Frame *frame, const PythonStep *call, Guard guard)
{
    if (is_filtered_out(walker, frame, call))
        return;
    if (is_import_function(called_name(walker->resolver, frame, call))) {
        walker->loading_calls++;
        if (call->words.count)
            run_import_call(walker, frame, call, guard);
        return;
    }
    walker->trace.launches_kernels |= strstr(call->name, "cuLaunchKernel") != NULL;
    if (str_ends(call->name, "setdlopenflags"))
        set_flags(walker, frame, call);
    bool is_load = is_loading_call(call);
    Callee callee = is_load && strstr(call->name, "load_nvidia")
                        ? (Callee){0}
                        : resolve_callee(walker->resolver, frame, call->name);
    bool has_loaded = callee.function && walk_function(walker, callee, frame, call, guard);
    if (is_load && !has_loaded)
        run_load(walker, frame, call, guard);
}

static void run_steps(Walker *walker, const Frame *frame, const PythonSteps *steps, Guard guard)
{
    walker->steps += walker->depth >= MAX_DEPTH ? MAX_STEPS : 0;
    walker->depth++;
    EACH (step, steps) {
        if (step->kind != STEP_IMPORT && step->kind != STEP_CALL)
            continue;
        if (++walker->steps > MAX_STEPS || (walker->is_trial && walker->needs_arguments))
            break;
        Answer reach = reach_in(walker->resolver, frame, step);
        if (reach != ANSWER_NO && step->kind == STEP_IMPORT)
            run_import(walker, frame, step, guard_of(guard, step, reach));
        else if (reach != ANSWER_NO)
            run_call(walker, frame, step, guard_of(guard, step, reach));
    }
    walker->depth--;
}

ImportTrace finish_walk(Walker *walker)
{
    if (walker->steps > MAX_STEPS)
        add_action(walker, action_of_unread_code(walker->resolver, walker->node));
    return walker->trace;
}

// Imports a top-level module, and first any package above it.
static void import_top(Walker *walker, const char *top, bool is_certain)
{
    const char *folder = path_folder(walker->scratch, top), *outer = NULL;
    if (graph_owner(walker->graph, folder, &outer))
        import_top(walker, outer, is_certain);
    PythonModule *module = find_module_at(walker->graph->modules, top);
    if (module)
        import_module(walker, NULL, NULL, module, (Guard){is_certain});
}

ImportTrace trace_import(NameResolver *resolver, const PackageNode *node)
{
    SCRATCH(scratch, resolver->graph->arena);
    Walker walker = {resolver->graph->arena, scratch, resolver,
                     resolver->graph,        node,    .follows_imports = true};
    if (node->main_module)
        import_top(&walker, node->main_module, true);
    walker.is_secondary = node->main_module != NULL;
    bool has_python = false;
    EACH (top, &node->top_level_modules)
        has_python |= !str_ends(*top, ".so");
    // A package that has Python imports its top-level native modules itself.
    EACH (top, &node->top_level_modules)
        if (!has_python || !str_ends(*top, ".so"))
            import_top(&walker, *top, false);
    return finish_walk(&walker);
}
