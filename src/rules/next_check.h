// The `gpuvet check` that looks for the cause of an error.
#pragma once

#include "model/finding.h"

// `line` is the error, and `text` all that was printed around it. The paths in them are quoted.
const char *next_check(Arena *arena, Rule rule, const char *line, const char *text);
// The last folder of Python's packages that the text names, by its whole path; or NULL.
const char *last_site(Arena *arena, const char *text);
