// Clues in a package's Python code, which is searched and never parsed.
#pragma once

#include "scan/environment.h"

// The Python files directly in one folder. Each is searched once, however many modules ask.
typedef struct {
    const char *text;    // the files, joined
    Strings imported;    // each word that follows "import " or "from ", once
    Map is_imported;     // the same words
    bool opens_globally; // it names RTLD_GLOBAL
    bool may_preload;    // it has a call that loads libraries
    Map first_places;    // a word -> where it first stands; empty until a name is looked for
} PythonText;

// "" if it cannot be read.
const char *read_python_source(Arena *arena, const Host *host, const char *path);
// Of the top package that holds `path`. Empty for a file that is in none.
const PythonText *python_text_for(Environment *environment, const char *path);
bool text_imports(const PythonText *python, const char *module);

typedef enum { NAMED_NOWHERE, NAMED_ONLY_AFTER_TRY, NAMED_PLAINLY } Naming;

// How the code in a file's folder, and in those above it in the package, names the file.
Naming naming_of(Environment *environment, const char *path);
