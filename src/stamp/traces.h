// What binaries show of how they were built.
#pragma once

#include "model/build.h"
#include "model/inventory.h"

typedef struct {
    bool is_used; // linked, opened or bundled
    bool is_linked;
    Version version;  // with as many digits as they show
    const char *file; // that shows it
} Trace;

typedef struct {
    bool has_binaries;
    bool is_for_windows; // so what this machine has installed says nothing of the build
    Trace components[COMPONENT_COUNT];
    Targets targets; // of the package's own code, not of the NVIDIA libraries that it bundles
    Version min_driver;
} Traces;

// Gives the lowest driver on which the binaries run. It is a callback, since this folder may not
// include `rules`.
typedef Version DriverFloor(Arena *arena, const Inventory *inventory);

Traces traces_of(Arena *arena, const Inventory *inventory, DriverFloor *driver_floor);
// `sure`, extended with more digits from `other` if the two agree on the digits that both have.
Version version_completed(Version sure, Version other);
