// The wording of a finding's fix.
#pragma once

#include "model/fix_plan.h"

// All of its ways, on one line. NULL for NULL.
const char *fix_text(Arena *arena, const Fix *fix);
// The steps of the first way alone.
const char *fix_way_text(Arena *arena, const Fix *way);
// The shell commands that carry a plan out.
Strings plan_lines(Arena *arena, const FixPlan *plan);
// False unless the new value of a search path is `before`, the old value, and `after`.
bool split_around_original(Arena *arena, const VariableChange *variable, const char **before,
                           const char **after);
