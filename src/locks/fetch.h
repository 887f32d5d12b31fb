// What --download does: resolves what is not pinned, and reads the wheels that are not known.
#pragma once

#include "locks/installer.h"
#include "locks/selection.h"

// The fetcher's work folder is removed with `owner`.
const Error *open_fetcher(Arena *arena, Arena *owner, KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, Fetcher *fetcher);
// Asks uv which wheel the package's index would give. If there is none, sets `why_unknown`.
const Error *locate_wheel(Arena *arena, const Fetcher *fetcher, LockedPackage *package);
// The newest release with a wheel that the package's bounds allow, or NULL. Call it just after
// resolving the package, since it uses uv's cached copy of the index page.
const Error *newest_with_wheel(Arena *arena, const Fetcher *fetcher, const LockedPackage *package,
                               const char **version);
// What an installer would take today, as a whole lock. A package that it would build is listed
// without its own dependencies, since only running its code could tell those.
const Error *resolve_lock(Arena *arena, KnownFacts *known, const Lock *lock,
                          const PythonPlatform *platform, Lock *resolved, bool *has_no_solution);
// For each wheel whose facts were already cached, records the index that has just named it.
const Error *note_indexes(Arena *arena, KnownFacts *known, const Selection *selection);
// Fetches one wheel, checks its hash, and keeps its facts in the cache.
const Error *fetch_facts(Arena *arena, KnownFacts *known, const Selection *selection,
                         LockedPackage *package);
bool can_be_fetched(const LockedPackage *package);
// The total size of all that can be fetched, as steps for show_progress().
size_t weight_to_fetch(const Selection *selection);
void show_progress(const Host *host, size_t done, size_t total);
// Fetches every package that can be fetched, and then those that they require.
const Error *fetch_all_facts(Arena *arena, KnownFacts *known, Selection *selection);
