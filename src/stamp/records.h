// Finds and reads what a package says about its own build, without importing it.
#pragma once

#include "model/build.h"
#include "stamp/contents.h"

// Each leaves `description->source` NULL if it finds nothing.

// A generated file, a stamp as JSON, or a binary with a note.
const Error *describe_file(Arena *arena, const char *path, Description *description);
// The stamp in .dist-info.
const Error *describe_dist_info(Arena *arena, const Contents *contents, Description *description);
// The same from a wheel, with nothing else unpacked.
const Error *describe_wheel(Arena *arena, const char *path, Description *description);
// A module of ours among its files, or else a framework's own record.
const Error *describe_modules(Arena *arena, const Contents *contents, Description *description);
// The note in one of its binaries.
const Error *describe_notes(Arena *arena, const Contents *contents, Description *description);
