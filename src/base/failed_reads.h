// Remembers the system calls that failed without telling whether a file is there.
//
// Most readers take a failure for an absent file or fact. This log, which an arena shares with all
// its children, lets the end of the work say what cannot be believed. Any thread may add to it.
#pragma once

#include "base/error.h"

typedef struct {
    const char *path; // outer
    int number;       // an errno
} FailedRead;

typedef VEC(FailedRead) FailedReads;

// Nothing is kept before this call.
void failed_reads_keep(Arena *arena);
// Ignores 0, and errors that do tell whether the file is there, such as ENOENT. Keeps errno.
void failed_reads_note(Arena *arena, const char *path, int number);
// The same for errno, which it also returns as an error.
const Error *failed_read(Arena *arena, const char *path);
// The failures that a file's permissions explain, sorted.
FailedReads reads_denied(Arena *arena);
// One failure of any other kind, as "path: why", or NULL. It empties the log, so no worker may be
// running.
const Error *take_system_failure(Arena *arena);
