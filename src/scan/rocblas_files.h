// Which processors rocBLAS has kernels for, by the names of its files. None of them is opened.
#pragma once

#include "io/host.h"
#include "model/binary.h"

// If the binary is rocBLAS, looks where that does, from its own folder.
void find_kernel_files(Arena *arena, Binary *binary);
// `host` is as for io/files.h.
KernelFiles rocblas_files_in(Arena *arena, const Host *host, const char *outer_folder);
