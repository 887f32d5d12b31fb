// What the steps of one search share: its question, its answer so far, and what it has read.
#pragma once

#include "find/dependencies.h"
#include "find/request.h"
#include "io/host.h"

typedef struct {
    Arena *arena;
    const Host *host;
    const FindRequest *request;
    Discovery *discovery;
    Linker *linker;
    Cpu cpu; // of the system; CPU_NONE if a root does not show it
    Map listings, links, real_paths, expansions, records, seen_files, noted;
} Finder;

// The names in a folder, sorted. One that cannot be listed is noted, and is empty.
const Strings *finder_list(Finder *finder, const char *folder);
// The paths that exist below `base` and match any of the globs, which are split by spaces.
const Strings *finder_expand(Finder *finder, const char *base, const char *globs);
// The same for one absolute glob, which may hold spaces.
Strings finder_glob(Finder *finder, const char *glob);
// The real path. NULL if nothing is there, which is noted if the name is a dangling link.
const char *finder_resolve(Finder *finder, const char *path);
// Notes something that a miss should mention, once for each path.
void finder_pass_over(Finder *finder, const char *path, const char *reason);
