// What one body is sure to import and call, and which of its lines look as if they would raise.
#include "plan/import_check.h"

#include "base/python_packaging.h"
#include "scan/installed.h"
#include "scan/lookup.h"

enum { MAX_NESTED_TESTS = 16 };

typedef struct {
    Arena *arena, *scratch;
    NameResolver *resolver;
    ModuleFinder *finder;
    Frame frame;
    const PythonSteps *body;
    // These three are the conditions of the current step.
    Suspect *only_if;          // the failed import whose handler holds the step
    const char *absent;        // the module whose absence an enclosing test has found
    const PackageNode *tested; // the package whose version an enclosing test has passed
    SureSteps steps;
} Lister;

static Suspect *new_suspect(const Lister *lister, const PythonStep *step, ImportFault fault,
                            PythonModule *provider, const char *missing)
{
    PythonModule *user = lister->frame.module;
    fault.path = user->path;
    fault.line = step->line;
    Suspect suspect = {fault, user, provider, str_copy(lister->arena, missing)};
    suspect.fault.name = fault.kind == IMPORT_NO_MODULE ? NULL : suspect.missing;
    return arena_copy(lister->arena, &suspect, sizeof suspect);
}

static Suspect *absent_module(const Lister *lister, const PythonStep *step,
                              const ImportChain *chain)
{
    if (chain->exists != ANSWER_NO || !chain->missing) // a lost native module is the loader's fault
        return NULL;
    PythonModule *parent =
        chain->modules.count ? chain->modules.items[chain->modules.count - 1] : NULL;
    EACH (above, &chain->modules)
        if ((*above)->kind == MODULE_NATIVE || (*above)->kind == MODULE_ABSENT)
            return NULL;
    if (parent && may_make_submodule(lister->resolver, parent, chain->missing))
        return NULL;
    const char *name = parent ? str_format(lister->arena, "%s.%s",
                                           module_name(lister->finder, parent), chain->missing)
                              : chain->missing;
    return new_suspect(lister, step, (ImportFault){IMPORT_NO_MODULE, name}, parent, chain->missing);
}

static Suspect *suspect_of_import(const Lister *lister, const PythonStep *step, const char *name)
{
    const ImportChain *chain = resolve_import(lister->resolver, lister->frame.module, name);
    if (!chain->last)
        return absent_module(lister, step, chain);
    if (!step->member || str_equal(step->member, "*") ||
        imported_submodule(lister->resolver, chain, step))
        return NULL;
    // In a package's own file, `from . import name` is no evidence that the name exists.
    const NameBinding *own = chain->last == lister->frame.module && !lister->frame.function
                                 ? module_binding(lister->resolver, chain->last, step->member)
                                 : NULL;
    bool is_own_evidence = own && own->import == step && !own->is_ambiguous;
    if (is_own_evidence ? may_get_name_unbound(lister->resolver, chain->last, step->member)
                        : module_has_name(lister->resolver, chain->last, step->member) != ANSWER_NO)
        return NULL;
    return new_suspect(lister, step,
                       (ImportFault){IMPORT_NO_NAME, module_name(lister->finder, chain->last)},
                       chain->last, step->member);
}

static void add_step(Lister *lister, SureStep step)
{
    step.only_if = lister->only_if;
    // A test of a version is matched by its form and is not evaluated. It is trusted only to
    // suggest that the tested package has since dropped a name.
    if (lister->tested) {
        if (!step.suspect || !step.suspect->provider ||
            module_owner(lister->resolver, step.suspect->provider, NULL) != lister->tested)
            return;
        step.suspect->fault.is_undecided = true;
    }
    if (step.suspect || (step.module && !is_in_standard_library(lister->finder, step.module)))
        PUSH(lister->scratch, &lister->steps, step);
}

// haiku tries an import under a handler, puts a stand-in there if it fails, and imports it again.
// ultralytics installs the package in the handler, and imports it again there.
static bool was_tried(const Lister *lister, const PythonStep *step, const char *module)
{
    const PythonSteps *bodies[] = {&lister->frame.module->outline->steps, lister->body};
    EACH_ROW (body, bodies)
        EACH (other, *body)
            if ((*body != lister->body || other < step) && other->kind == STEP_IMPORT &&
                other->catches & CATCHES_ABSENT_MODULE &&
                (!lister->only_if ||
                 (str_equal(other->name, step->name) && str_equal(other->member, step->member))) &&
                str_starts(other->name, module) && strchr(".", other->name[strlen(module)]))
                return true;
    return false;
}

static void list_import(Lister *lister, const PythonStep *step, const char *name)
{
    const ImportChain *chain = resolve_import(lister->resolver, lister->frame.module, name);
    EACH (module, &chain->modules)
        add_step(lister, (SureStep){*module});
    // `from package import name` takes the package's variable before a submodule of that name.
    PythonModule *submodule = imported_submodule(lister->resolver, chain, step);
    if (submodule && (chain->last == lister->frame.module
                          ? !module_assigns(lister->resolver, chain->last, step->member)
                          : !module_binding(lister->resolver, chain->last, step->member) &&
                                !may_hide_submodule(lister->resolver, chain->last, step->member)))
        add_step(lister, (SureStep){submodule});
    Suspect *suspect = suspect_of_import(lister, step, name);
    if (suspect && (suspect->fault.name || !was_tried(lister, step, suspect->fault.module)))
        add_step(lister, (SureStep){.suspect = suspect});
}

// A decorator may replace a class, and __new__ may return an object of another class.
static bool may_skip_constructor(NameResolver *resolver, Callee callee)
{
    const NameBinding *binding = module_binding(resolver, callee.module, callee.function->name);
    return binding && binding->class &&
           (strings_contain(&binding->class->words, "@") ||
            module_has_member(resolver, callee.module, "__new__"));
}

static void list_call(Lister *lister, const PythonStep *call)
{
    if (is_import_function(called_name(lister->resolver, &lister->frame, call))) {
        const char *name = module_named_by_call(lister->resolver, &lister->frame, call);
        Callee own = resolve_callee(lister->resolver, &lister->frame, call->name);
        if (name && !own.function)
            list_import(lister, call, name);
        return;
    }
    Callee callee = resolve_callee(lister->resolver, &lister->frame, call->name);
    if (call->is_in_class && callee.function &&
        module_has_member(lister->resolver, lister->frame.module, call->name))
        return;
    if (callee.function && !callee.is_guess && !may_skip_constructor(lister->resolver, callee) &&
        !may_be_rebound(lister->resolver, callee.module, callee.function->name))
        add_step(lister, (SureStep){callee.module, callee.function});
}

// Whether the name may stand for something other than the module's variable of that name.
static bool may_be_shadowed(const Lister *lister, const PythonStep *step, const char *name)
{
    const Frame *frame = &lister->frame;
    if (step->is_in_class &&
        (frame->function || module_has_member(lister->resolver, frame->module, name)))
        return true;
    if (!frame->function)
        return false;
    const NameBinding *binding = module_binding(lister->resolver, frame->module, name);
    return !binding || frame->function->scope == FUNCTION_INNER ||
           is_local_variable(frame->function, name) ||
           import_that_binds(lister->resolver, lister->scratch, frame, name) != binding->import;
}

// `use` is a STEP_USE, or a call in a function.
static void list_use(Lister *lister, const PythonStep *use)
{
    NameResolver *resolver = lister->resolver;
    Strings parts = str_split(lister->scratch, use->name, ".");
    if (parts.count < 2 || use->name[0] == '.' || may_be_shadowed(lister, use, parts.items[0]))
        return;
    NamedValue value = module_attribute(resolver, lister->frame.module, parts.items[0]);
    for (size_t i = 1; value.module && i < parts.count; i++) {
        const char *name = parts.items[i];
        Answer has = value.class ? class_has_attribute(resolver, value.module, value.class, name)
                                 : module_has_name(resolver, value.module, name);
        if (has == ANSWER_NO && !may_be_rebound(resolver, lister->frame.module, parts.items[0])) {
            const char *holder = module_name(lister->finder, value.module);
            if (value.class)
                holder = str_format(lister->arena, "%s.%s", holder, value.class->name);
            add_step(lister, (SureStep){.suspect = new_suspect(
                                            lister, use, (ImportFault){IMPORT_NO_ATTRIBUTE, holder},
                                            value.module, name)});
        }
        if (has != ANSWER_YES || i + 1 == parts.count)
            return;
        value = module_attribute(resolver, value.module, name);
    }
}

// protoc before 3.19 wrote calls of the descriptors' classes, which protobuf's upb backend refuses.
static void list_old_protobuf_call(Lister *lister, const PythonStep *call)
{
    NameResolver *resolver = lister->resolver;
    PythonModule *user = lister->frame.module;
    if (!str_equal(call->name, "_descriptor.FieldDescriptor") &&
        !str_equal(call->name, "_descriptor.EnumValueDescriptor"))
        return;
    PythonModule *provider = module_attribute(resolver, user, "_descriptor").module;
    if (!provider ||
        provider != resolve_import(resolver, user, "google.protobuf.descriptor")->last ||
        !resolve_import(resolver, user, "google._upb._message")->last ||
        str_equal(files_variable(resolver->graph->files, PROTOBUF_BACKEND), "python"))
        return;
    ImportFault fault = {IMPORT_OLD_PROTOC, module_name(lister->finder, provider)};
    add_step(lister, (SureStep){.suspect = new_suspect(lister, call, fault, provider,
                                                       last_part(call->name))});
}

// A method may be overridden, as those that only raise NotImplementedError are.
static void list_raise(Lister *lister, const PythonStep *step)
{
    const Frame *frame = &lister->frame;
    const NameBinding *own_exit = str_equal(step->name, "SystemExit")
                                      ? module_binding(lister->resolver, frame->module, "exit")
                                      : NULL;
    if (own_exit && !(own_exit->import && str_equal(own_exit->import->name, "sys")))
        return;
    if (lister->absent) {
        list_import(lister, step, lister->absent);
    } else if (!frame->function || frame->function->scope == FUNCTION_PLAIN) {
        ImportFault fault = {IMPORT_RAISES, module_name(lister->finder, frame->module)};
        if (step->never_in && lister->finder->minor)
            fault.python = str_format(lister->arena, "3.%u", lister->finder->minor);
        add_step(lister, (SureStep){.suspect = new_suspect(lister, step, fault, NULL, step->name)});
    }
}

// Whether the step is sure to run once its branch is taken.
static bool is_sure_in_branch(const Lister *lister, const PythonStep *step)
{
    PythonStep once_taken = *step;
    once_taken.branch = BRANCH_NONE;
    return step->tried_from < step - lister->body->items &&
           reach_in(lister->resolver, &lister->frame, &once_taken) == ANSWER_YES;
}

// Code may still supply an absent module, so a test for absence holds only for a `raise`, which is
// then treated as an import of that module.
static bool test_holds(Lister *lister, const PythonStep *test, const PythonStep *step)
{
    if (test->kind != STEP_TEST || !test->words.count)
        return false;
    bool wants_module = str_equal(test->name, TEST_FOUND);
    if (!wants_module && !str_equal(test->name, TEST_ABSENT)) {
        const PackageNode *tested = package_tested_by(lister->resolver, &lister->frame, test);
        lister->tested = tested;
        return tested &&
               python_version_satisfies(tested->package->version, test->name) == ANSWER_YES;
    }
    if (!wants_module && (step->kind != STEP_RAISE || lister->absent))
        return false;
    const char *name = module_that_meets(lister->resolver, lister->frame.module, test);
    lister->absent = wants_module ? lister->absent : name;
    return name;
}

static bool is_reached(Lister *lister, const PythonStep *step)
{
    const PythonStep *outer = step;
    for (int depth = 0; outer->branch == BRANCH_TEST; depth++) {
        if (depth == MAX_NESTED_TESTS || !is_sure_in_branch(lister, outer))
            return false;
        outer = &lister->body->items[outer->tried_from];
        if (!test_holds(lister, outer, step))
            return false;
    }
    return reach_in(lister->resolver, &lister->frame, outer) == ANSWER_YES;
}

// For a step in an `except` block: the suspect import that would make the block run, or NULL.
static Suspect *cause_of_handler(const Lister *lister, const PythonStep *step)
{
    if (step->branch != BRANCH_HANDLER || !is_sure_in_branch(lister, step))
        return NULL;
    const PythonStep *tried = &lister->body->items[step->tried_from];
    return tried->kind == STEP_IMPORT && tried->reach == ANSWER_YES &&
                   tried->catches & CATCHES_ABSENT_MODULE
               ? suspect_of_import(lister, tried, tried->name)
               : NULL;
}

// NumPy is the only import of a native module that leaves a sure mark in the file.
static void list_native_imports(Lister *lister)
{
    FileCache *files = lister->resolver->graph->files;
    if (look_up_top_module(lister->finder, "numpy")->exists != ANSWER_NO)
        return;
    CachedFile *file = file_cache_get(files, lister->frame.module->path);
    if (file)
        file_cache_survey_all(files, &(CachedFiles){&file, 1, 1});
    if (file && file->binary.imports_numpy)
        list_import(lister, &(PythonStep){STEP_IMPORT}, "numpy");
}

// `except RuntimeError` lets an absent top-level module through. Any module that does run may raise
// what the handler catches, so none is followed.
static bool is_absent_despite_handler(const Lister *lister, const PythonStep *step)
{
    return step->kind == STEP_IMPORT && !(step->catches & CATCHES_ABSENT_MODULE) &&
           !resolve_import(lister->resolver, lister->frame.module, step->name)->modules.count;
}

static void list_step(Lister *lister, const PythonStep *step)
{
    bool matters = step->kind == STEP_IMPORT || step->kind == STEP_CALL || step->kind == STEP_USE ||
                   step->kind == STEP_RAISE;
    if (!matters || step->is_in_context ||
        (step->catches && !is_absent_despite_handler(lister, step)))
        return;
    lister->absent = NULL;
    lister->tested = NULL;
    lister->only_if = step->kind == STEP_IMPORT ? cause_of_handler(lister, step) : NULL;
    if (!lister->only_if && !is_reached(lister, step))
        return;
    if (step->kind == STEP_IMPORT)
        list_import(lister, step, step->name);
    if (step->kind == STEP_USE || (step->kind == STEP_CALL && lister->frame.function))
        list_use(lister, step);
    if (step->kind == STEP_CALL) {
        list_old_protobuf_call(lister, step);
        list_call(lister, step);
    }
    if (step->kind == STEP_RAISE)
        list_raise(lister, step);
}

SureSteps sure_steps_of(NameResolver *resolver, PythonModule *module,
                        const PythonFunction *function)
{
    const PackageGraph *graph = resolver->graph;
    SCRATCH(scratch, graph->arena);
    Lister lister = {graph->arena,
                     scratch,
                     resolver,
                     graph->modules,
                     {module, function, .enters_any_package = true},
                     function ? &function->steps : &module_outline(graph->modules, module)->steps};
    if (module->kind == MODULE_NATIVE)
        list_native_imports(&lister);
    EACH (step, lister.body)
        list_step(&lister, step);
    KEEP_IN(graph->arena, &lister.steps);
    return lister.steps;
}
