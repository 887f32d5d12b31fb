// Reads a file, or every file of a folder, each on its own.
#pragma once

#include "io/host.h"
#include "model/inventory.h"

// `path` is as the user typed it, and an error names it. Within a folder, a file that cannot be
// read is recorded instead.
const Error *inventory_read(Arena *arena, const Host *host, const char *path, Inventory *inventory);
