// Which processors rocBLAS has kernels for, by the names of its files. None of them is opened.
#pragma once

#include "io/host.h"
#include "model/binary.h"

// Looks where rocBLAS itself does, from the folder of the library.
KernelFiles rocblas_files_beside(Arena *arena, const Binary *library);
// `host` is as for io/files.h.
KernelFiles rocblas_files_in(Arena *arena, const Host *host, const char *outer_folder);
