// Which CUDA and cuDNN a library is bound to, by what it links directly or indirectly.
#pragma once

#include "io/host.h"
#include "loader/process.h"
#include "model/install.h"

// Reads each file once, however many libraries link it.
typedef struct {
    FileCache files;
    Process *processes[CPU_AARCH64 + 1]; // for each CPU, one with nothing but libc
} Linker;

Linker *linker_create(Arena *arena, const Host *host);
Loader *linker_loader(Linker *linker, Cpu cpu);

// `recorded_cuda` is what a package record says, if anything. It spares reading the file's code.
CudaDependencies read_cuda_dependencies(Linker *linker, const char *inner_path,
                                        Version recorded_cuda);
// For a path that a user typed. An error names it.
const Error *read_cuda_dependencies_of_typed(Linker *linker, const char *typed,
                                             CudaDependencies *dependencies);
