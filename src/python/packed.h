// The form in which facts keep an outline: each body is one string, with a line for each step.
// That is a fifth of the size of the same steps as JSON, and is unpacked only when it is needed.
#pragma once

#include "model/outline.h"

// `outline` has no pending function.
const Outline *pack_outline(Arena *arena, const Outline *outline);
// A copy of a saved outline, with its body unpacked and its functions pending. Any text is safe.
Outline unpack_outline(Arena *arena, const Outline *saved);
void unpack_function(Arena *arena, Outline *outline, PythonFunction *function);
