// A machine that is described by options.
#pragma once

#include "base/error.h"
#include "model/machine.h"

typedef struct {
    Strings gpus; // each may be a list
    const char *driver, *min_driver, *glibc, *cpu;
} MachineNames;

// What is not named stays unknown.
const Error *machine_from_names(Arena *arena, const MachineNames *names, Machine *machine);
