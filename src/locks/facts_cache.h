// The facts of wheels that were downloaded, in the user's cache folder. A file is there whole or
// not at all, so runs may overlap or be killed.
#pragma once

#include "facts/saved.h"
#include "io/host.h"
#include "locks/lock.h"

typedef struct {
    LockedWheel wheel; // `path` is the file of its facts
    const char *name, *version;
    Strings indexes; // the index_key() of each index that has served this file
} CachedWheel;

typedef struct {
    const char *folder; // NULL if the user has no home
    VEC(CachedWheel) wheels;
} FactsCache;

// Only lists the folder, which need not be there.
FactsCache facts_cache_open(Arena *arena, const Host *host);
// Makes a work folder that is removed with `owner`, even after Ctrl-C. Also removes the work
// folders that killed runs left behind.
const Error *facts_cache_work_folder(Arena *arena, Arena *owner, const FactsCache *cache,
                                     const char **folder);
// `work` is a folder from facts_cache_work_folder(). The cache's list grows in `arena`.
const Error *facts_cache_add(Arena *arena, FactsCache *cache, const char *work,
                             const SavedPackage *package);
// Notes that an index serves a cached file, so that a pin with no hash can find it.
const Error *facts_cache_add_index(Arena *arena, FactsCache *cache, const char *work,
                                   const SavedPackage *package, const char *index,
                                   const Strings *requirements);
Strings facts_cache_requirements(Arena *arena, const CachedWheel *cached, const char *index);
// A digest of the places where an installer would look for the package: the lock's indexes, and
// those that pip's and uv's variables name. `lock` may be NULL.
const char *index_key(Arena *arena, const Host *host, const Lock *lock,
                      const LockedPackage *package);
