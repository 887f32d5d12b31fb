// Errors that programs print, and the rules that cause them.
#pragma once

#include "base/vec.h"

typedef enum {
    NAMES_CAUSE,
    HINTS_AT_CAUSE,  // it has other causes too, or only wraps an earlier error
    RESEMBLES_CAUSE, // a loose pattern for what many programs say
} ErrorWeight;

typedef struct {
    const char *rules; // ids separated by spaces, the likeliest first
    // Separated by `|`. Only letters and digits count, in any case. `*` stands for some words and
    // `~` for a few on the same line. Between those, `;` separates choices. `^` before a choice
    // stands for the start of a word, and `$` after it for the end.
    const char *phrases;
    ErrorWeight weight;
    const char *note;
    unsigned cuda_codes[2];
    bool is_of_windows;
} RuntimeError;

typedef VEC(const RuntimeError) RuntimeErrors;

// The more exact rows come first.
RuntimeErrors runtime_errors(void);
// A package that the line mentions and that is installed under that very name, or NULL.
const char *package_named_in_error(const char *line);
// Whether the line has the words of an error, and goes on to say that all is well.
bool is_harmless_line(const char *line);

// A cause of failure that lies in no package.
typedef struct {
    const char *phrase, *cause, *advice;
} Circumstance;

// The first whose phrase the text has, in any letter case. NULL if it has none.
const Circumstance *circumstance_in(const char *text);
