// Kernels' names, which are read only when a finding needs them.
#pragma once

#include "base/text.h"
#include "model/binary.h"

// Facts that are costly to get, and are needed only after a bad verdict. Rules do no I/O, so they
// ask for these through this interface.

typedef struct KernelLookup {
    void *context;
    // Also true when it cannot be told.
    bool (*has_kernels)(void *context, const Binary *binary, const CodeSet *set);
    // Adds demangled names until `names` holds `most`.
    void (*name_kernels)(void *context, const Binary *binary, const CodeSet *set, size_t most,
                         Strings *names);
} KernelLookup;

// kernel_family.c: short names for kernels, whose full names are mostly template arguments.

// Of demangled names, the most frequent first. "void marlin::Marlin<4, 8>(int*)" is of "Marlin".
Strings kernel_families(Arena *arena, const Strings *kernels);
