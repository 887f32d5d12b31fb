// Finds an environment's modules as the interpreter does, and reads each one's outline once.
#pragma once

#include "base/answer.h"
#include "model/outline.h"
#include "scan/environment.h"

typedef enum {
    MODULE_SOURCE, // or only bytecode, whose outline is incomplete
    MODULE_NAMESPACE,
    MODULE_NATIVE,
    MODULE_ABSENT, // a native one that is gone, or is there only for another Python
} ModuleKind;

typedef struct PythonModule {
    ModuleKind kind;
    const char *path; // of its file, or where that should be; a namespace's first folder
    Strings folders;  // that hold its submodules
    const char *stub; // the path of its .pyi file; may be NULL
    Outline *outline;
    bool is_plain;            // a regular file, whose inner path is also its outer path
    bool is_unsaved;          // it is known by saved facts that have no outline of it
    bool is_indexed;          // its bodies have their word indexes
    bool is_match, has_match; // in the latest search by words: its own body, and any of its bodies
    bool has_sure_imports_read; // by read_sure_imports()
    WordIndex words;            // of its own body, once it is indexed
    size_t number;              // counts up from 0, in the order that they are found
} PythonModule;

typedef VEC(PythonModule *) PythonModules;

typedef struct ModuleFinder {
    Environment *environment;
    Strings search_path;
    unsigned minor;              // of Python 3; 0 if that is not known
    const char *standard_folder; // the interpreter's own library; may be NULL
    Map listings;                // a folder -> Listing
    Map by_path;                 // -> PythonModule
    Map sources;                 // a folder -> PythonModules
    Map top_level_modules;       // a name -> ModuleLookup
} ModuleFinder;

typedef struct {
    Answer exists;
    PythonModule *module; // may be NULL for one that exists, if it is built into Python
} ModuleLookup;

// scan/python_modules.c. A name has no dots.

ModuleFinder *module_finder_create(Environment *environment);
const ModuleLookup *look_up_top_module(ModuleFinder *finder, const char *name);
// Whether a package that the environment does not show may hold the module. `namespace` is NULL for
// a top-level module.
bool may_be_installed_unseen(const ModuleFinder *finder, const PythonModule *namespace,
                             const char *name);
ModuleLookup look_up_module_in(ModuleFinder *finder, const Strings *folders, const char *name);
// These give NULL for a name that is not there.
PythonModule *find_top_module(ModuleFinder *finder, const char *name);
PythonModule *find_module_in(ModuleFinder *finder, const Strings *folders, const char *name);
// By the path of a package's folder, or of a module's file.
PythonModule *find_module_at(ModuleFinder *finder, const char *path);
// Its stub, to be read as source. NULL if it has none.
PythonModule *stub_of(ModuleFinder *finder, const PythonModule *module);
// The source files in and below a folder, but for tests, examples and the like.
PythonModules sources_below(ModuleFinder *finder, const char *folder);
// The modules and packages in a package's own folders, sorted.
PythonModules submodules_of(ModuleFinder *finder, const PythonModule *package);
// As `import` takes it: "torch.nn".
const char *module_name(const ModuleFinder *finder, const PythonModule *module);
bool is_in_standard_library(const ModuleFinder *finder, const PythonModule *module);

// "_C.abi3.so", "core.cpython-312-x86_64-linux-gnu.so", or a plain "_versions.so".
bool is_named_like_a_module(const char *path);
// By its suffix: it is for another release, CPU or C library.
bool is_for_another_python(const Environment *environment, const char *path);
// The path that such a module would have for this Python.
const char *path_for_this_python(const Environment *environment, const char *path);
#define SIDE_FOLDERS "?(_)@(test?(s)|example?(s)|benchmark?(s)|docs|samples|demos|tutorials)"
// "tests", "examples", "docs" and the like, which no program imports.
bool is_named_like_a_side_folder(const char *name);

// scan/python_sources.c

// Of one file, by its inner path, with every function. One that cannot be read is incomplete.
const Outline *read_outline(Arena *arena, const struct Host *host, const char *path);
// Empty for a module that is not source. Its functions may be pending.
const Outline *module_outline(ModuleFinder *finder, PythonModule *module);
// The same for many, on all cores.
void read_outlines(ModuleFinder *finder, const PythonModules *modules);
// Returns one of the module's functions, no longer pending.
const PythonFunction *module_function(ModuleFinder *finder, PythonModule *module,
                                      const PythonFunction *function);

// The steps of a function or of a module's own body.
typedef struct {
    PythonModule *module;
    const PythonFunction *function; // NULL for the module's
    const PythonSteps *steps;
} Body;

typedef VEC(Body) Bodies;

// Every body whose code or strings have one of these undotted words, in order. Other bodies may be
// returned too, so the caller must test the steps; then no comment can change a result.
Bodies functions_that_mention(Arena *arena, ModuleFinder *finder, const PythonModules *modules,
                              const Strings *words);
