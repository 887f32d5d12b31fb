// Looks for files on a host, by inner path.
#pragma once

#include "io/host_paths.h"

bool host_has_file(Arena *arena, const Host *host, const char *inner);
bool host_has_folder(Arena *arena, const Host *host, const char *inner);
// The inner paths in a folder whose names match a glob, sorted. Empty if it cannot be listed.
Strings host_list(Arena *arena, const Host *host, const char *folder, const char *glob);
// The same for a glob of several parts, which may use ksh's @(a|b).
Strings host_glob(Arena *arena, const Host *host, const char *folder, const char *glob);
// NULL if it cannot be read, or is larger than `most`.
char *host_read_text(Arena *arena, const Host *host, const char *inner, size_t most);

// stream.c: reads what has no size in advance: pipes, standard input, and the files of /proc and
// /sys.

// "-" is standard input. More than `most` bytes is an error.
const Error *stream_read(Arena *arena, const char *path, size_t most, Text *bytes);
// A small file that the kernel makes up. "" if it cannot be read.
const char *host_read_kernel_file(Arena *arena, const Host *host, const char *inner);
