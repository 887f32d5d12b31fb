// Inspects bytes as a file, with their kernels.
#pragma once

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpuvet.h"
#include "testing.h"

// 0 if it was read.
static inline int inspect_bytes(const uint8_t *bytes, size_t size)
{
    char path[32];
    int descriptor = memfd_create("input", 0);
    assert_int_equal(write(descriptor, bytes, size), size);
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    gpuvet_inspect_options options = {
        .size = sizeof options, .flags = GPUVET_INSPECT_KERNELS, .paths = LIST(path)};
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_inspect(&options, &result);
    int code = error ? (int)gpuvet_error_get_code(error) : 0;
    gpuvet_error_free(error);
    gpuvet_result_free(result);
    close(descriptor);
    return code;
}
