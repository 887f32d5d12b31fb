// Two installed packages that disagree.
#pragma once

#include "model/binary.h"

typedef enum {
    CONFLICT_VERSION,    // the other is absent, or of a release that is not wanted
    CONFLICT_CUDA,       // the two packages are built for different CUDA releases
    CONFLICT_NUMPY,      // a file is built for NumPy 1, and the other is NumPy 2
    CONFLICT_NO_VARIANT, // the package has no build for the other's release or CUDA
} ConflictKind;

typedef struct {
    ConflictKind kind;
    Need need;            // with NEED_UNSEEN, it is reported only as the cause of a load fault
    const char *name;     // of the other
    const Package *other; // NULL if it is absent
    // The required specifiers as the package spells them, or else the CUDA or release that it has
    // or lacks.
    const char *wanted;
    Strings offered;    // the variants that it does have
    const Binary *file; // may be NULL
    const char *feature, *symptom;
    bool is_built_for; // the package links the other, so this explains its load faults
    bool is_undecided; // every symbol may be there, and yet the C++ types may differ
    Strings mend;      // requirements to install together; empty if no remedy is known
} Conflict;

typedef VEC(Conflict) Conflicts;
