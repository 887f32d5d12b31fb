// Reads the outline of a Python file. Nothing in it is run.
#pragma once

#include "model/outline.h"
#include "python/tokens.h"

enum { PYTHON_MAX_BYTES = 8 << 20 };

// `source` has a NUL after its `size` bytes. Any bytes give an outline.
//
// Function bodies are most of a file, and few are ever called at import, so they are left pending.
Outline outline_python(Arena *arena, const char *source, size_t size);
// Fills in a pending function of the outline that is not an inner one, and those inside it. `text`
// is the part of the file that `function->text` gives, or NULL if that could not be read.
void outline_function(Arena *arena, Outline *outline, PythonFunction *function, const char *text);
