// `import torch`, and the like, by the steps in tables/frameworks.c.
#pragma once

#include "loader/process.h"
#include "scan/build_record.h"

// Returns the files that were opened by their paths.
LoadedFiles import_framework(Process *process, const InstalledFramework *installed,
                             const Strings *wheel_folders);
// The first file that importing it opens, or NULL.
const char *framework_main_file(Arena *arena, const Host *host,
                                const InstalledFramework *installed);
