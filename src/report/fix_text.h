// The wording of a finding's fix.
#pragma once

#include "model/fix.h"

// All of its ways, on one line. NULL for NULL.
const char *fix_text(Arena *arena, const Fix *fix);
// The steps of the first way alone.
const char *fix_way_text(Arena *arena, const Fix *way);
