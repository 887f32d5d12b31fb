// Fixes that ask for a newer driver.
#pragma once

#include "rules/context.h"

// To install driver `needed`, or else `otherwise`; only the latter if the GPU cannot have that
// driver. `otherwise` may be NULL if `needed` is known and the GPU can have it.
const Fix *driver_fix(const RuleContext *context, Version needed, const Fix *otherwise);
