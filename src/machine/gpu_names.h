// What people call a GPU: a product, a target or a cloud instance type.
#pragma once

#include "base/error.h"
#include "model/machine.h"

enum { MAX_NAME_LENGTH = 200 };

// An unknown or ambiguous name is an error that lists the candidates.
const Error *gpu_from_name(Arena *arena, const char *name, Gpu *gpu);
// "8.6", "86", "sm_86", "9.0a" or "8.6+PTX". False for anything else.
bool arch_from_name(Arena *arena, const char *name, Arch *arch);
