// What the driver makes of the code that it chose: can it read it, and must it compile it?
#pragma once

#include "rules/coverage.h"

// Needs no JIT, and gives the driver no trouble.
bool loads_as_it_is(const Trial *trial, const Fate *fate);
void judge_chosen_code(const Trial *trial, const Binary *binary, const Fates *fates,
                       Outcome *outcome);
