// conda's versions, and the match specifications in a package's `depends` and `constrains`.
#pragma once

#include "base/answer.h"
#include "base/text.h"

enum { CONDA_SPEC_MAX_LENGTH = 1024 }; // of a specification or a version

typedef struct {
    const char *name;    // in lower case, without its channel
    const char *version; // such as ">=12.9,<13.0a0" or "2.10.*"; NULL for any
    const char *build;   // such as "cuda129_*"; NULL for any
    bool is_conditional; // its brackets hold more than these two, such as `when`
} CondaSpec;

// Negative, zero or positive.
int conda_version_compare(const char *a, const char *b);
// False if the text is malformed. Even then the name is set, if the text starts with one.
bool conda_spec_parse(Arena *arena, const char *text, CondaSpec *spec);
// Whether a package of the right name matches. Unknown if what would decide is NULL, malformed or a
// regular expression. A conditional spec gives unknown in place of no.
Answer conda_spec_matches(const CondaSpec *spec, const char *version, const char *build);
