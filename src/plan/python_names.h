// What a name in a Python file stands for, and which strings may reach a call.
#pragma once

#include "plan/graph.h"

// A function that is running, or a module's body.
typedef struct Frame {
    PythonModule *module;
    const PythonFunction *function; // NULL for the body
    const PythonStep *call;         // that started the frame; NULL if its arguments are not known
    const struct Frame *caller;
    bool enters_any_package; // names are followed into the packages that lead to no GPU too
    bool *uses_arguments;    // trace_words() sets it on reaching a parameter; may be NULL
} Frame;

typedef struct {
    PackageGraph *graph;
    VEC(struct ModuleNotes *) notes; // by a module's number
    Map chains;                      // the name in an absolute import -> ImportChain
    size_t lookups;                  // how many are still allowed, for the whole environment
    Map named_libraries;             // a string -> the libraries, of any package, that it may name
    Map traits;                      // a module's path -> ModuleTraits
    Map global_statements; // a module's path -> the Map of the names in its `global` statements
    Map sure_bodies;       // a module's path or a function's address -> SureBody
    Map import_walks;      // a package's address -> ImportWalk
    Map unread_code;       // a package's address -> the Action that stands for such code
} NameResolver;

NameResolver *name_resolver_create(PackageGraph *graph);
// Whether the module's Python is read. A framework's is not, as its profile stands in for it.
bool is_followed(NameResolver *resolver, const PythonModule *module);
// As graph_owner().
PackageNode *module_owner(NameResolver *resolver, const PythonModule *module, const char **top);

// Whether a step of this module runs, under the environment's Python.
Answer reach_in(NameResolver *resolver, const Frame *frame, const PythonStep *step);

typedef struct {
    PythonModules modules; // outermost first
    PythonModule *last;    // NULL if the chain ends early, where one is not found
    const char *missing;   // the part of the name at which it ends; may be NULL
    Answer exists;
} ImportChain;

// Each module that `import a.b.c` or `from ..a` runs.
const ImportChain *resolve_import(NameResolver *resolver, const PythonModule *from,
                                  const char *name);
// What `from package import name` takes, if that is a module.
PythonModule *imported_submodule(NameResolver *resolver, const ImportChain *chain,
                                 const PythonStep *import);
// Whether the module's own body gives the name a value, other than by importing its submodule.
bool module_assigns(NameResolver *resolver, PythonModule *module, const char *name);

typedef VEC(const PythonStep *) StepList;

// How a module's own body binds one name.
typedef struct {
    const PythonStep *import;       // the last that binds it; may be NULL
    const PythonStep *class;        // may be NULL
    const PythonFunction *function; // the first, or the class's __init__; may be NULL
    bool is_defined;                // by an assignment, a function or a class
    bool is_ambiguous;              // it is bound in more than one way
    bool may_run;                   // false if it is bound only under TYPE_CHECKING or the like
} NameBinding;

// NULL if the body does not bind it. What star imports bring is not counted.
const NameBinding *module_binding(NameResolver *resolver, PythonModule *module, const char *name);
// Whether any class of the module has a method or a variable of that name.
bool module_has_member(NameResolver *resolver, PythonModule *module, const char *name);
const StepList *star_imports(NameResolver *resolver, PythonModule *module);
// The module that an import step binds, or takes its member from. May be NULL.
PythonModule *module_bound_by(NameResolver *resolver, const PythonModule *from,
                              const PythonStep *import);
// The last part of a callee's name, as it was before any `import ... as`.
const char *called_name(NameResolver *resolver, const Frame *frame, const PythonStep *call);
// For importlib.import_module() and __import__(): the module that the call spells out, or NULL.
const char *module_named_by_call(NameResolver *resolver, const Frame *frame,
                                 const PythonStep *call);
bool is_import_function(const char *name);
// What follows the last dot of a dotted name.
const char *last_part(const char *name);
const char *first_part(Arena *arena, const char *name);
// The import that binds a name in a running function, or else in its module. May be NULL.
const PythonStep *import_that_binds(NameResolver *resolver, Arena *arena, const Frame *frame,
                                    const char *name);
// The assignments to a variable of the module, or to `self.x` in its functions. May be NULL.
const StepList *module_values(NameResolver *resolver, PythonModule *module, const char *name);

typedef struct {
    PythonModule *module;
    const PythonFunction *function; // NULL if it is not found
    bool is_guess;                  // one of several, or a method of an object of unknown class
} Callee;

// The first function of that name, which may be pending. The result is a guess if there are
// several.
Callee method_or_inner_function(NameResolver *resolver, PythonModule *module, const char *name,
                                bool is_method);

// plan/python_values.c

Callee resolve_callee(NameResolver *resolver, const Frame *frame, const char *name);
bool is_local_variable(const PythonFunction *function, const char *name);
// The top-level module for which a TEST_FOUND or TEST_ABSENT is sure to hold, or NULL.
const char *module_that_meets(NameResolver *resolver, PythonModule *module, const PythonStep *test);
// The package whose `__version__` a test of a version reads. NULL unless there is exactly one.
const PackageNode *package_tested_by(NameResolver *resolver, const Frame *frame,
                                     const PythonStep *test);

typedef struct {
    Strings literals;          // with * for what is computed
    Strings names;             // the names that were followed to find the literals
    bool needs_arguments;      // of the outermost function, which was not called with any
    bool needs_whole_argument; // the same, and not only for an attribute such as `config.name`
} Mentions;

// The strings and names that may flow into these words through variables, parameters and returns.
Mentions trace_words(Arena *arena, NameResolver *resolver, const Frame *frame,
                     const Strings *words);
