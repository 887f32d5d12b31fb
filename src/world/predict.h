// Predicts what a world would load: reads it, plans it, and carries the plan out.
#pragma once

#include "world/world.h"

// How much of a world is read.
typedef struct {
    const Host *host; // where inputs are opened; each world then has its own
    // If false, a file or plain folder is read alone, and a package with only its own libraries.
    bool follows_loader;
    bool lists_every_file;    // of an environment too, and not only what would load
    bool counts_every_file;   // every file with kernels counts, even if it is not sure to load
    bool is_isolated;         // CUDA's files outside the input are left out, but for the driver's
    Strings packages;         // judge only these and what they load; empty for all
    const Profiles *profiles; // NULL for the built-in ones
    const struct Run *run;    // a recorded run, which outranks predictions; may be NULL
    // The prediction of the world that this one was forked from, so that its files are not read
    // again. May be NULL.
    const Inventory *earlier;
} ScanOptions;

// An error's message starts with the world's name.
const Error *world_predict(Arena *arena, const ScanOptions *options, const World *world,
                           Inventory *inventory);

// input.c

// world_open(), and then world_predict().
const Error *predict_input(Arena *arena, Arena *spool_owner, const ScanOptions *options,
                           const char *path, Cpu cpu, Inventory *inventory);
// The same with world_open_into().
const Error *predict_into(Arena *arena, Arena *spool_owner, const ScanOptions *options,
                          const Strings *paths, const char *into, Inventory *inventory);
// An error unless each package that the options name is there. `place` is named in it.
const Error *check_named_packages(Arena *arena, const ScanOptions *options, const char *place,
                                  const Inventory *inventory);
// Only reads each file of a path, with no package or loader.
const Error *inventory_read(Arena *arena, const Host *host, const char *path, Inventory *inventory);

// build.c

struct BuildProject;

// The toolchain that a build would find: one entry point for the builder that the project names,
// or else for torch's if it is installed, or else for nvcc and CMake. The world's top is the
// project or environment, and may be NULL.
Inventory *predict_build(Arena *arena, const ScanOptions *options, const World *world,
                         const struct BuildProject *project);

// compat.c

CompatDriver find_compat_driver(Arena *arena, const Host *host);
