// Reads one input as it will be used: with its environment, and with all that it would load.
#pragma once

#include "io/host.h"
#include "model/inventory.h"

typedef struct {
    const Host *host;
    // Without it, a file or plain folder is read alone. An environment is followed in any case,
    // as that is how its device code is found.
    bool follows_loader;
    bool lists_every_file; // of an environment too, and not only what would load
} Prediction;

// An error names the path.
const Error *predict(Arena *arena, const Prediction *prediction, const char *path,
                     Inventory *inventory);
