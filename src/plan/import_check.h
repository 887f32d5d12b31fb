// Finds the lines that raise as a package is imported.
//
// Python can create a module or a name at run time, so such a line starts as a suspect. It becomes
// a fault if no module that may have run could have supplied what the line needs.
#pragma once

#include "model/import_fault.h"
#include "plan/python_names.h"

// A longer body is not searched for the uses of a variable, and is taken to write through it.
enum { MAX_SEARCHED_STEPS = 2048 };

// plan/import_check.c

typedef struct {
    ImportFaults faults;
    PackageNodes packages; // the other packages that it is sure to import
} SureImports;

// Follows the package's top module, and the entries that its profile names.
const SureImports *sure_imports_of(NameResolver *resolver, const PackageNode *node);
// Adds the faults of the imports that sure_imports_of() follows. For a package that was asked for,
// also adds those of its scripts and direct submodules, which are only warnings and notes.
void check_imports(NameResolver *resolver, const PackageNode *node, bool is_asked_for,
                   ImportFaults *faults);

// plan/sure_steps.c

typedef struct {
    ImportFault fault;
    PythonModule *user;
    PythonModule *provider; // lacks the name or the submodule; NULL for a top-level module
    const char *missing;    // the name, or the last part of the module's
    const PythonModule *excused_by;
} Suspect;

// One thing that a body is sure to do: an import, a call or a raise.
typedef struct {
    PythonModule *module;           // the imported module, or the one that defines `function`
    const PythonFunction *function; // may be NULL
    Suspect *suspect;               // if set, `module` and `function` are NULL
    Suspect *only_if;               // set in a handler, which runs only if this suspect raises
} SureStep;

typedef VEC(SureStep) SureSteps;

// `function` is NULL for the module's own body.
SureSteps sure_steps_of(NameResolver *resolver, PythonModule *module,
                        const PythonFunction *function);

// plan/module_contents.c

// Whether the module's source was read whole, with every name that it binds.
bool has_known_names(NameResolver *resolver, PythonModule *module);
// Judges by the module's own file, its stub and its star imports.
Answer module_has_name(NameResolver *resolver, PythonModule *module, const char *name);
// Whether the module may have the name although no statement of its own body binds it.
bool may_get_name_unbound(NameResolver *resolver, PythonModule *module, const char *name);
// Whether `from package import name` may take a value that no statement of the package binds, in
// place of the submodule. deepxde.backend sets `jax` and `paddle` with setattr(), beside folders
// with those names.
bool may_hide_submodule(NameResolver *resolver, PythonModule *package, const char *name);
// Whether a star import or a `global` statement may give one of the module's names another value.
bool may_be_rebound(NameResolver *resolver, PythonModule *module, const char *name);
// Whether `import package.name` may work although no file has that name.
bool may_make_submodule(NameResolver *resolver, PythonModule *package, const char *name);
// Whether an import hook that the module adds may supply a submodule of that name. The hook of a
// lazy package, as transformers' for renamed modules, knows only names that its file spells in
// part.
bool hook_may_know(NameResolver *resolver, PythonModule *module, const char *name);

// plan/attributes.c

// A module, or a class in it.
typedef struct {
    PythonModule *module; // NULL if the value is neither, or is not known
    const PythonStep *class;
} NamedValue;

NamedValue module_attribute(NameResolver *resolver, PythonModule *module, const char *name);
// The same for a dotted name.
NamedValue dotted_value(NameResolver *resolver, PythonModule *module, const char *name);
// Whether a name stands for an instance of a Python class, as `config` does in jax.
bool is_instance(NameResolver *resolver, PythonModule *module, const char *name);
// `definition` is the step of a class in that module.
Answer class_has_attribute(NameResolver *resolver, PythonModule *module,
                           const PythonStep *definition, const char *name);

// plan/added_folders.c

// Whether a folder that the body adds to sys.path may hold that top-level module. `path` is what
// flows into the folder's name.
bool folder_may_hold(NameResolver *resolver, const Body *body, const Mentions *path,
                     const char *module);

// plan/import_patches.c

// One of `modules` that may have supplied what the suspect needs, or NULL.
PythonModule *find_patch(NameResolver *resolver, const Suspect *suspect,
                         const PythonModules *modules);
// Whether one of `modules` may put something else in place of the module or function that the step
// enters.
bool may_be_replaced(NameResolver *resolver, const SureStep *step, const PythonModules *modules);
bool writes_sys_modules(const PythonStep *step);
// Whether the step changes the list of this name: "sys.path", "meta_path" or "__path__".
bool changes_list(const PythonStep *step, const char *list);
