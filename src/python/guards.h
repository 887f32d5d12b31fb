// What the head of an `if`, `except` or `with` means for the code under it.
#pragma once

#include "model/outline.h"
#include "python/tokens.h"

// The cases in which something is sure to hold, and those in which it may.
typedef struct {
    ImportCases sure, possible;
} Truth;

#define TRUTH_ALWAYS ((Truth){ALL_CASES, ALL_CASES})
#define TRUTH_MAYBE ((Truth){0, ALL_CASES})
#define TRUTH_NEVER ((Truth){0, 0})

static inline Truth truth_and(Truth a, Truth b)
{
    return (Truth){a.sure & b.sure, a.possible & b.possible};
}

static inline Truth truth_not(Truth truth)
{
    return (Truth){~truth.possible, ~truth.sure};
}

// Known only for TYPE_CHECKING, constants, and tests of `__name__`, the system and Python's
// release.
Truth condition_truth(Tokens condition);
// The name and words of a STEP_TEST for where the condition holds, or for where it does not. The
// name is NULL unless the condition may ask for an installed module, or bound a version from below.
PythonStep installation_test(Arena *arena, Tokens condition, bool holds, bool is_in_function);
// Whether the value is true exactly if a top-level module is installed: `find_spec("triton")`.
bool is_module_probe(Tokens value);
// The errors that a handler catches. `types` is what follows `except`.
unsigned handler_catches(Tokens types);
// The errors that a context swallows, or 0. `items` is what follows `with`.
unsigned context_catches(Tokens items);
// Whether the context is known to leave the import system alone.
bool is_plain_context(Tokens items);
