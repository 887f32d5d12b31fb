// Whose fault a failure is, as far as its exceptions, output and stack tell.
#pragma once

#include "model/finding.h"

typedef enum {
    BLAME_NOTHING,      // there is no sign of a cause
    BLAME_PROGRAM,      // the user's own code or data
    BLAME_CIRCUMSTANCE, // memory, the disk, the network or a setting; `note` says which
    BLAME_EITHER,       // either `provider` clashes with `user`, or the program's data is bad
    // `provider` raised it during its own import, with no other package involved.
    BLAME_IMPORT,
    BLAME_KNOWN_ERROR,    // an error that `rule` predicts
    BLAME_ABSENT_MODULE,  // `module` is not installed
    BLAME_ABSENT_NAME,    // `provider` lacks `name`, or does not take the arguments given to it
    BLAME_ABSENT_PROGRAM, // `user` starts the program `name`, which is absent
    BLAME_CLASH,          // `user` does not work with this release of `provider` in some other way
    BLAME_CRASH,          // in the native code of `provider`
    BLAME_BUILD,          // `user` did not compile
    BLAME_VARIABLE,       // `provider` refuses `note`, a part of the variable `name`
} BlameKind;

// Any pointer may be NULL. A package that no record lists has no version.
typedef struct {
    BlameKind kind;
    Rule rule;
    const Package *provider;  // owns the name that the error is about, or else the innermost frame
    const Package *user;      // the next package outwards; NULL for the user's own code
    const Package *asked_for; // the outermost package
    const char *module, *name;
    const char *library; // the shared library that the error names
    const char *line;    // the error itself
    const char *place;   // "file:line" in the code of `user`; for a crash, the native file
    const char *note, *advice;
    // The variable's value without the refused part; NULL if nothing is left.
    const char *value;
    uint64_t rules;          // a bit for each rule that predicts the known error
    MoveDirection direction; // whether the error asks for a newer or an older `provider`
    // For BLAME_ABSENT_NAME, `name` exists but its arguments do not fit. For BLAME_IMPORT, the
    // import worked and the trial computation failed.
    bool is_call;
    // For BLAME_ABSENT_NAME, the standard library lacks the name. For BLAME_IMPORT, `name` is the
    // release of Python that does not suit.
    bool is_about_python;
    bool is_in_build;       // an installer was building `user`
    bool is_original_error; // the exception is not the aftermath of another fault
    bool is_hint;           // the known error has other causes too
} Blame;

_Static_assert(RULE_COUNT <= 64, "Blame.rules has a bit for each");
