// A walk through Python that notes each native load. imports.c and later_uses.c share it.
#pragma once

#include "plan/actions.h"
#include "plan/python_names.h"

// In a walk of all sources every function is run by itself. A call is then followed only if it
// may add something: it loads, it reaches a load with its arguments, or it names a native file.
typedef struct {
    Map callees;    // the last parts of the names of such functions
    Map searched;   // the same, without the methods
    Map file_names; // "libops.so", "libops" and "ops"
    Strings words;  // words of such calls that have not been searched for yet
} CallFilter;

typedef struct {
    Arena *arena, *scratch;
    NameResolver *resolver;
    const PackageGraph *graph;
    const PackageNode *node;
    bool follows_imports, is_secondary;
    const CallFilter *filter; // NULL: every call is followed
    bool is_trial;            // only `needs_arguments` is wanted, and no actions
    bool needs_arguments;     // a load has depended on the outermost function's arguments
    ImportTrace trace;
    Map unguarded;
    Map functions, files, packages; // those that have been walked, and how surely
    Map settled;          // the calls that have loaded all that they can, whatever their arguments
    VEC(uint8_t) modules; // the same by number: 0, or 1 + the sureness
    size_t steps, loading_calls;
    int depth;
    bool global, lazy; // as sys.setdlopenflags() has left them
} Walker;

void walk_module(Walker *walker, PythonModule *module, Guard guard);
// Returns whether the walk reached a loading call.
bool walk_function(Walker *walker, Callee callee, const Frame *caller, const PythonStep *call,
                   Guard guard);
ImportTrace finish_walk(Walker *walker);
bool names_own_file(const CallFilter *filter, const PythonStep *call);
