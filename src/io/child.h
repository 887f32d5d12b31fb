// Runs functions in child processes, so that one that hangs or crashes does not take us with it.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum { CHILD_FINISHED, CHILD_TIMED_OUT, CHILD_CRASHED } ChildEnd;

typedef struct {
    void (*work)(void *answers); // must not use an arena
    void *answers;               // plain data; what `work` wrote comes back, however it ended
    size_t size;
    ChildEnd end;
} ChildJob;

// The jobs run side by side, with this environment, and what they print is dropped.
const Error *children_run(Arena *arena, ChildJob *jobs, size_t count, const Strings *environment,
                          uint64_t timeout_ms);
