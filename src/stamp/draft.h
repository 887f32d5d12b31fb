// Output that takes the place of a file only once it is complete.
#pragma once

#include <signal.h>

#include "base/error.h"
#include "model/build.h"

typedef struct {
    int descriptor;
    const char *path, *final_path;
    sigset_t held; // signals that would end the process; they wait until the draft is gone
} Draft;

// An empty file beside `path`. Unless it is committed, it is removed when `arena` ends.
const Error *draft_open(Arena *arena, const char *path, Draft **draft);
// Sets errno on failure. It also fails once a held signal has arrived.
bool draft_write(const Draft *draft, const void *bytes, size_t size);
const Error *draft_commit(Arena *arena, Draft *draft);

// An error if `path` holds anything but text. This guards against a slip such as `-o dist/*.whl`.
const Error *check_replaceable(Arena *arena, const char *path);
// Refuses what check_replaceable() does. Leaves the file alone if it holds this text already, so
// that nothing is rebuilt.
const Error *write_if_changed(Arena *arena, const char *path, const char *text, Outputs *outputs);
