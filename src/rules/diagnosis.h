// From the text of an error to the rules that predict it.
#pragma once

#include "model/diagnosis.h"
#include "model/finding.h"

// The text may be a line, a traceback or a whole log. Case, punctuation and line breaks within an
// error do not matter.
Diagnosis diagnose(Arena *arena, const char *text);

// next_check.c

// `line` is the error, and `text` all that was printed around it. The paths in them are quoted.
const char *next_check(Arena *arena, Rule rule, const char *line, const char *text);
// The last folder of Python's packages that the text names, by its whole path; or NULL.
const char *last_site(Arena *arena, const char *text);
