// Machines from the output of tools, of which one text may hold several.
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "model/machine.h"

// Adds none if the text describes none. They are identified; `names` is as for machine_identify().
const Error *machines_from_paste(Arena *arena, Map *names, const char *text, Machines *machines);
