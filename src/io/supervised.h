// Runs a program under a watchdog process, which ends it and all its descendants at a time limit,
// before it writes to a leased file, and when this process dies, even of SIGKILL.
#pragma once

#include <stdint.h>

#include "io/host.h"

// A file that must not be written. The kernel holds up whoever opens it for writing, which gives
// the watchdog time to act.
typedef struct {
    int descriptor;
    const char *path;
} Lease;

typedef VEC(Lease) Leases;

// False if the file system or the file's owner allows none. The lease ends with `owner`.
bool lease_take(Arena *owner, const char *path, Lease *lease);
bool lease_is_broken(const Lease *lease);

typedef struct {
    uint64_t timeout_ms; // 0: no limit
    const char *folder;  // to run in; NULL for the current one
    Leases leases;
} Supervision;

typedef struct {
    int status; // as waitpid() gives it
    bool is_timed_out, has_broken_lease;
    const char *output, *errors; // the last 4 MiB of each
} SupervisedRun;

// The command's first word is looked for on the PATH of `environment`. Its input is empty.
// A program that fails is no error; one that cannot start is.
const Error *supervised_run(Arena *arena, const Strings *command, const Strings *environment,
                            const Supervision *supervision, SupervisedRun *run);
