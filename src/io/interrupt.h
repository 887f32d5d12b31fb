// Puts off SIGHUP, SIGINT and SIGTERM, so that temporary files and children go before the process.
#pragma once

#include <signal.h>

#include "base/error.h"

// Sets `held` to those that would end the process. Any that the caller handles, ignores or blocks
// stay the caller's business.
void hold_signals(sigset_t *held);
// One that came meanwhile takes effect now.
void release_signals(sigset_t *held);
// Holds them until `owner` ends, and until what is deferred to it after this call has been done.
void hold_interruptions(Arena *owner);
// Whether one is waiting.
bool is_interrupted(void);
// The same as an error, which ends the work so that the cleaning up can begin.
const Error *check_interruption(Arena *arena);
