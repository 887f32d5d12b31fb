// What --download does: resolves what is not pinned, and reads the wheels that are not known.
#pragma once

#include "locks/installer.h"
#include "locks/selection.h"

// Its folder goes with `owner`.
const Error *open_fetcher(Arena *arena, Arena *owner, KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, Fetcher *fetcher);
// Asks uv which wheel the package's index would give. With none, it sets why the package is
// unknown.
const Error *locate(Arena *arena, const Fetcher *fetcher, LockedPackage *package);
// Of the releases that the package's bounds allow; NULL if there is none. For a package that has
// just been resolved, since uv's copy of its index page is used.
const Error *newest_with_wheel(Arena *arena, const Fetcher *fetcher, const LockedPackage *package,
                               const char **version);
// What an installer would take today, as a whole lock. A package that it would build is listed
// without its own dependencies, since only running its code could tell those.
const Error *resolve_lock(Arena *arena, KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, Lock *resolved, bool *has_no_solution);
// Notes in the cache which index has just named each wheel whose facts were there already.
const Error *note_indexes(Arena *arena, KnownFacts *known, const Selection *selection);
// Fetches one wheel, checks its hash, and keeps its facts in the cache.
const Error *fetch_facts(Arena *arena, KnownFacts *known, const Selection *selection,
                         LockedPackage *package);
bool can_be_fetched(const LockedPackage *package);
// Of all that can be, as steps for show_progress().
size_t weight_to_fetch(const Selection *selection);
void show_progress(const Host *host, size_t done, size_t total);
// Each that can be, and then what those require.
const Error *fetch_all_facts(Arena *arena, KnownFacts *known, Selection *selection);
