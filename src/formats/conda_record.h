// One file of conda-meta.
#pragma once

#include "base/error.h"
#include "model/package.h"

// Fills in the name, version and requirements, and lists the files that `wanted` accepts.
const Error *conda_record_read(Arena *arena, const char *text, bool (*wanted)(const char *path),
                               Package *package, Strings *files);
