// Binds the symbols of newly loaded files, all at once, as Python's imports do.
#pragma once

#include "loader/process.h"

typedef struct {
    Process *process;
    Loader *loader;
    LoadedFiles fresh;
    const LoadedFiles *global_scope, *local_scope;
    bool knows_program; // otherwise Python's functions are taken to come from it
    bool is_lazy;       // so a missing symbol is a fault only if it is called
    Need need;
    LoadFaults *faults; // gets what is not there
    Map members; // the paths in the local scope, once a symbol has been looked for in many files
} Binding;

void bind_symbols(Binding *binding);
// NULL for a library that has no file to read.
const Symbols *symbols_of(const LoadedFile *file);
