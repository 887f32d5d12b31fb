// Reads a facts file, and trusts nothing in it.
#pragma once

#include "facts/saved.h"
#include "io/source.h"

enum { FACTS_MAX_BYTES = 1 << 30 };

// Also recognises a gzipped one.
bool is_facts_file(Arena *arena, Source file);
// An error gives the place and the cause.
const Error *facts_read(Arena *arena, Source file, SavedPackage *package);
// For a record of the catalogue: its JSON, and then each outline's, with a NUL after each. Numbers
// stand for its long lists, and for the offsets of its outlines. `record` must outlive the package.
const Error *facts_read_packed(Arena *arena, const char *record, size_t size,
                               SavedPackage *package);
// The file's Python outline. It is marked incomplete if none was saved.
const Outline *saved_outline(Arena *arena, const SavedFile *file);
