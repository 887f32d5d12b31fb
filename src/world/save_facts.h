// Reads the whole of a package, folder or file into facts that can be saved.
#pragma once

#include "facts/saved.h"
#include "io/host.h"
#include "profiles/profiles.h"

// `path` is as the user typed it, and an error names it. The profiles name the records to keep.
const Error *read_all_facts(Arena *arena, const Host *host, const Profiles *profiles,
                            const char *path, SavedPackage *package);

// kept_text.c

// By a file's name in its package. NULL if nothing of it is kept.
const char *kept_text(Arena *arena, const Profiles *profiles, const char *name, Source bytes);
