// Reads a file, or every file of a folder or archive, each on its own.
#pragma once

#include "io/host.h"
#include "model/inventory.h"

// `top` is an inner path. `inventory` comes with its input set, which an error names. Within a
// folder, a file that cannot be read is recorded instead.
const Error *inventory_read_at(Arena *arena, const Host *host, const char *top,
                               Inventory *inventory);
// The same without what lies in the folders of `skipped`, a set of outer paths.
const Error *inventory_read_outside(Arena *arena, const Host *host, const char *top,
                                    const Map *skipped, Inventory *inventory);
// The first file of a folder or archive that matches a glob such as "*.dist-info/METADATA".
// NULL if there is none, or it is larger than `most`.
char *inventory_text(Arena *arena, const Inventory *inventory, const char *glob, size_t most);
