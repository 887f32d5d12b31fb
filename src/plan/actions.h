// What a package's Python does to the process, step by step.
#pragma once

#include "loader/process.h"
#include "plan/graph.h"

// How surely a step is taken, and what becomes of its failure.
typedef struct {
    bool is_certain;
    unsigned catches;
    bool is_last_resort; // the code raises once every such attempt has failed
} Guard;

typedef enum {
    ACTION_IMPORT,    // a native module
    ACTION_LOAD,      // a file, by its path
    ACTION_DLOPEN,    // a library, by its name alone
    ACTION_PRELOAD,   // libraries that the package finds itself, if they are needed
    ACTION_FRAMEWORK, // the import of a framework
} ActionKind;

typedef struct Action {
    ActionKind kind;
    bool is_certain; // the step is always taken, and the import raises if it fails
    bool is_caught;  // its failure is swallowed
    bool is_last_resort;
    bool global, lazy;
    bool is_in_function; // so importing the module does not take the step
    bool is_secondary;   // only a top-level package beside the main one takes the step
    bool is_one_of;      // one of the call's files is sure to load; which one is not known
    bool is_by_pattern;  // the code takes whatever files match, and names none
    const char *path;    // or the name
    const char *named_at;
    const Preloads *preloads;
    const InstalledFramework *framework;
} Action;

typedef VEC(Action) Actions;

typedef struct {
    Actions actions;
    PackageNodes imported, maybe_imported; // the other packages
    PackageNodes unguarded;                // those that its own code imports with no handler
    bool launches_kernels;                 // through the driver's own functions
} ImportTrace;
