// What an error message, a traceback or a log points to.
#pragma once

#include "model/finding.h"

typedef struct {
    VEC(Rule) rules;   // the likeliest cause first; empty if the text has no known error
    const char *line;  // the one that matters
    const char *note;  // what that line means beyond its rule, or NULL
    const char *check; // the command that looks for the cause; NULL if none can
    bool is_sure;      // the line has no other causes than these rules
    bool is_warning;   // so the program went on after it
} Diagnosis;
