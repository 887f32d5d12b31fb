// A package or archive on its own. What it leaves to others is listed, and not looked for.
#pragma once

#include "io/host.h"
#include "model/inventory.h"

// `host` holds nothing but the package, at `top`.
const Error *predict_package(Arena *arena, const Host *host, const char *top, Inventory *inventory);
