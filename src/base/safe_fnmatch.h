// fnmatch() for untrusted text. The C library's allocates for each @(a|b) and calls it a mismatch
// if that fails, can take exponential time or overflow the stack, and follows the caller's locale.
#pragma once

#include <fnmatch.h>

enum { GLOB_MAX_LENGTH = 1024 }; // a longer pattern matches nothing

// 0 for a match. It compares bytes, in time that is linear in each argument.
// It has FNM_EXTMATCH but for !(a), FNM_PATHNAME, FNM_PERIOD, FNM_CASEFOLD and FNM_LEADING_DIR.
int safe_fnmatch(const char *glob, const char *text, int flags);
