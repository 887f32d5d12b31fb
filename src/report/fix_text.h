// The wording of a finding's fix.
#pragma once

#include "model/fix_plan.h"

// All of the fix's alternatives, on one line. NULL for NULL.
const char *fix_text(Arena *arena, const Fix *fix);
// The steps of the first way alone.
const char *fix_way_text(Arena *arena, const Fix *way);
// The shell commands that carry a plan out.
Strings plan_lines(Arena *arena, const FixPlan *plan);
// Splits a search path's new value around its old value. False if it does not contain the old
// value.
bool split_around_original(Arena *arena, const VariableChange *variable, const char **before,
                           const char **after);
