// Reads what has no size in advance: pipes, standard input, and the files of /proc and /sys.
#pragma once

#include "io/host.h"

// "-" is standard input. More than `most` bytes is an error.
const Error *stream_read(Arena *arena, const char *path, size_t most, Text *bytes);
// A small file that the kernel makes up. "" if it cannot be read.
const char *host_read_kernel_file(Arena *arena, const Host *host, const char *inner);
