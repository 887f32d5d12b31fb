// Predicts an input as the user named it.
#pragma once

#include "world/predict.h"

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
