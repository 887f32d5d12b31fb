// Follows a package's Python, as the interpreter would run it, to the native files that it loads.
#pragma once

#include "plan/actions.h"
#include "plan/python_names.h"

// What `import NAME` does, in order.
ImportTrace trace_import(NameResolver *resolver, const PackageNode *node);
// What any of the package's functions and modules may do later. No action is certain, or in order.
ImportTrace trace_later_uses(NameResolver *resolver, const PackageNode *node);

// loads.c: which files a call such as ctypes.CDLL() opens, by the strings that may reach it.

// The last parts of the names that is_loading_call() knows.
Strings loading_function_names(void);
bool is_loading_call(const PythonStep *call);
// Whether a string from a package's Python could stand for the file of this name.
bool literal_names_file(const char *literal, const char *file_name);
// `action` comes with its guards and its place set.
Actions actions_of_load(NameResolver *resolver, const Frame *frame, const PythonStep *call,
                        Mentions mentions, Action action);
// For code that could not be read: it may preload whatever its package brings or requires.
Action action_of_unread_code(NameResolver *resolver, const PackageNode *node);
// The folders of the libraries of a package, and of all that it requires.
Strings folders_within_reach(const PackageGraph *graph, const PackageNode *node);
// Whether a loading call is one of importlib's, which take a module's name and its file.
bool loads_a_module(const PythonStep *call);
