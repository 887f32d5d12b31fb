// Clues in a package's Python code, which is searched and never parsed.
#pragma once

#include "scan/environment.h"

// "" if it cannot be read.
const char *read_python_source(Arena *arena, const Host *host, const char *path);
// The Python files directly in the top package that holds `path`, joined; or "".
const char *python_text_for(Environment *environment, const char *path);
bool text_imports(Arena *arena, const char *python_text, const char *module);

typedef enum { NAMED_NOWHERE, NAMED_ONLY_AFTER_TRY, NAMED_PLAINLY } Naming;

// How the code in a file's folder, and in those above it in the package, names the file.
Naming naming_of(Environment *environment, const char *path);
