// Reads a file or a folder.
#pragma once

#include "model/inventory.h"

// An error names the path. Within a folder, a file that cannot be read is recorded instead.
const Error *inventory_read(Arena *arena, const char *path, Inventory *inventory);
