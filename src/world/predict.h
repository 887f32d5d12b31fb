// Predicts what a world would load: reads it, plans it, and carries the plan out.
#pragma once

#include "world/world.h"

// How much of a world is read.
typedef struct {
    const Host *host; // on which inputs are opened; a world has its own
    // Without it, a file or plain folder is read alone, and a package with its own libraries.
    bool follows_loader;
    bool lists_every_file;    // of an environment too, and not only what would load
    bool counts_every_file;   // with kernels, and not only those that are sure to load
    bool is_isolated;         // CUDA's files outside the input are left out, but for the driver's
    Strings packages;         // only these, and what they load; empty for no such bound
    const Profiles *profiles; // NULL for the built-in ones
    const struct Run *run;    // whose record outranks what is predicted; may be NULL
} ScanOptions;

// An error names the world.
const Error *world_predict(Arena *arena, const ScanOptions *options, const World *world,
                           Inventory *inventory);
