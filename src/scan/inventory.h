// Reads a file, or every file of a folder or archive, each on its own.
#pragma once

#include "io/host.h"
#include "model/inventory.h"

// `top` is an inner path. `inventory` comes with its input set, which an error names. Within a
// folder, a file that cannot be read is recorded instead. `skipped` is a set of folders to leave
// out, by their outer paths, or NULL.
const Error *inventory_read_at(Arena *arena, const Host *host, const char *top, const Map *skipped,
                               Inventory *inventory);
// Adds the binaries below an inner path that are not shared objects: cubins, PTX, static libraries
// and the like. Their names begin with the folder's.
void inventory_read_data_files(Arena *arena, const Host *host, const char *folder,
                               Inventory *inventory);
// The first file of a folder or archive that matches a glob such as "*.dist-info/METADATA".
// NULL if there is none, or it is larger than `most`.
char *inventory_text(Arena *arena, const Inventory *inventory, const char *glob, size_t most);
