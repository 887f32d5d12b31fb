// Resolves and downloads through the user's own uv or pip, since those know the indexes and logins.
// They are never asked to build, so they run no package's code.
#pragma once

#include "formats/wheel_tags.h"
#include "locks/lock.h"

typedef struct {
    const Host *host;
    const char *uv; // NULL if there is none that can resolve
    PythonPlatform platform;
    const Lock *lock; // gives the indexes
    const char *work; // a folder for their files
} Fetcher;

typedef enum {
    RESOLVE_ALL,     // with dependencies, among wheels
    RESOLVE_WHEELS,  // only the packages named, among wheels
    RESOLVE_RELEASES // only the packages named, among all releases; nothing needs to be built
} ResolveMode;

typedef struct {
    ResolveMode mode;
    Strings requirements, constraints, overrides;
    const char *index; // in place of the lock's; may be NULL
    bool is_fresh;     // uv has just fetched these packages' pages, so its cache is tried first
} ResolveRequest;

typedef struct {
    Lock lock;
    bool has_no_solution;
    Strings without_wheels; // the packages that a solution would have to build
} Resolution;

// The path of a uv that can write a pylock.toml, or else why there is none.
const Error *find_uv(Arena *arena, const Host *host, const char **uv);
// Needs uv. If no releases meet the requirements, returns an error and sets `has_no_solution`.
const Error *resolve(Arena *arena, const Fetcher *fetcher, const ResolveRequest *request,
                     Resolution *resolution);
// Gives the path of the wheel; or, with uv, of a folder into which it was unpacked once its hash
// had been checked. The installer's own cache keeps the wheel, for the install that follows.
// The path is NULL if pip finds no wheel by the package's name.
const Error *download(Arena *arena, const Fetcher *fetcher, const LockedPackage *package,
                      const char **path);
