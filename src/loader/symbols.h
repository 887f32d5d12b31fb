// Binds the symbols of newly loaded files, all at once, as Python's imports do.
#pragma once

#include "loader/process.h"

// Looks in the process's global scope and in `local_scope`, and records what is not there.
void bind_symbols(Process *process, const LoadedFiles *fresh, const LoadedFiles *local_scope,
                  Need need);
// NULL for the driver's libraries.
const ElfExports *exports_of(const LoadedFile *file);
