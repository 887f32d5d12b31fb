// Compares what a package says of its build with what its binaries show.
#pragma once

#include "stamp/traces.h"

// `record` is the framework's own record, if it has one besides the stamp. It vouches for the
// libraries whose names the framework puts together only at run time.
Differences verify_build(Arena *arena, const Description *description, const Traces *traces,
                         const Build *record);
