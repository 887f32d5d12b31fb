// The variables that force or forbid JIT, as the cause of a finding.
#pragma once

#include "model/finding.h"

// `usual` is the same judgement with JIT as needed. What only the setting causes is put down to it.
void blame_jit_setting(Arena *arena, Judgement *judgement, const Judgement *usual);
