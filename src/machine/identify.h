// From what a source states about a machine to what follows from that.
#pragma once

#include "base/map.h"
#include "machine/product_names.h"

// The names that were looked up, as a cluster repeats a few many times.
typedef struct {
    Arena *arena; // the only field to set
    ProductTable *table;
    Map gpus;
} NameCache;

// Gives each GPU its arch, by name or PCI id, and the driver its CUDA level.
void machine_identify(NameCache *names, Machine *machine);
