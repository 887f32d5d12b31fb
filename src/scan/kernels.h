// The facts that need a payload to be decompressed: kernel names, and the toolkit.
#pragma once

#include "io/source.h"
#include "model/kernels.h"

// Reads one small cubin of each set, and fills in the toolkits of the sets and of the binary.
void sample_toolkits(Arena *arena, Source file, Binary *binary);
// Every kernel, sorted by name. Payloads in a form that we do not decode are left out, and a
// damaged one is an error.
const Error *list_kernels(Arena *arena, const Binary *binary, Kernels *kernels);
// KernelLookup's two functions, for a file whose bytes can be read.
bool find_a_kernel(Arena *arena, const Binary *binary, const CodeSet *set);
void name_kernels_of(Arena *arena, const Binary *binary, const CodeSet *set, size_t most,
                     Strings *names);
// A lookup that reads the files themselves, and caches its answers in `arena`.
KernelLookup kernel_lookup_from_files(Arena *arena);
