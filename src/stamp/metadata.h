// A build in a wheel's METADATA.
#pragma once

#include "model/build.h"

// With the Platform lines, classifiers and closing block in place of any earlier ones.
// The build's name and version must be valid ones for a wheel.
const char *metadata_stamped(Arena *arena, const char *metadata, const Build *build,
                             bool was_stamped);
