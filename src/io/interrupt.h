// Puts off SIGHUP, SIGINT and SIGTERM, so that temporary files and children go before the process.
#pragma once

#include <signal.h>

#include "base/error.h"

// Holds those of the three signals that would end the process, and lists them in `held`. Any that
// the caller handles, ignores or blocks are left alone.
void hold_signals(sigset_t *held);
// A signal that arrived while it was held takes effect now.
void release_signals(sigset_t *held);
// Holds the signals until `owner` ends, and until what is deferred to it after this call is done.
void hold_interruptions(Arena *owner);
// Whether a held signal is pending.
bool is_interrupted(void);
// The same as an error, which ends the work so that the cleaning up can begin.
const Error *check_interruption(Arena *arena);
