// From what a source states about a machine to what follows from that.
#pragma once

#include "base/map.h"
#include "model/machine.h"

// Gives each GPU its arch, by name or PCI id, and the driver its CUDA level. A zeroed `names`
// remembers the names that were looked up.
void machine_identify(Arena *arena, Map *names, Machine *machine);
