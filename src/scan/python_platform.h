// What an installer would learn by running an environment's Python, read from its files instead.
#pragma once

#include "formats/wheel_tags.h"
#include "scan/environment.h"

// The environment must have a site folder.
PythonPlatform python_platform_of(const Environment *environment);
// What follows the release in the names of its native modules. NULL if that is not known.
const char *module_platform_of(const Environment *environment);
