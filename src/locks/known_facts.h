// Chooses each locked package's wheel, and finds its facts without downloading anything.
#pragma once

#include "facts/catalogue.h"
#include "formats/wheel_tags.h"
#include "locks/facts_cache.h"
#include "profiles/profiles.h"

typedef struct {
    Arena *arena; // of the cache's list
    const Host *host;
    const Profiles *profiles;
    const Catalogue *catalogue;
    FactsCache cache;
    bool skips_facts; // find_facts() gives only what is declared, which is far cheaper

    // What --download has learned so far.
    const char *uv;
    const Error *why_no_uv;
    bool has_resolved;
    Strings without_wheels; // required packages that an installer would have to build
    Map probed;             // the releases that resolve_online.c has already probed
} KnownFacts;

typedef VEC(size_t) Places; // in a list of packages

KnownFacts known_facts_open(Arena *arena, const Host *host, const Profiles *profiles);
// The wheel that an installer would prefer, or NULL. If only the glibc rules all of them out, the
// glibc is ignored here, so that the rules can report it.
const LockedWheel *best_wheel(Arena *arena, const LockedWheels *wheels,
                              const PythonPlatform *platform);
// Whether the catalogue's release has a wheel for that platform.
bool catalogue_wheel_serves(Arena *arena, const CatalogueWheel *wheel,
                            const PythonPlatform *platform);
// Sets what is known of the package: its source, facts, requirements and declared build. Its wheel
// must have been chosen. Its version gains a label if its index is PyTorch's. A NULL lock is PyPI.
const Error *find_facts(Arena *arena, const KnownFacts *known, const Lock *lock,
                        const PythonPlatform *platform, LockedPackage *package);
// The same for the packages at those places, but for conda's, on all cores. An error names its
// package.
const Error *find_facts_of_all(Arena *arena, const KnownFacts *known, const Lock *lock,
                               const PythonPlatform *platform, LockedPackages *packages,
                               const Places *places);
// The wheel's lines of Requires-Dist.
Strings facts_requirements(Arena *arena, const SavedPackage *facts);

typedef struct {
    const char *version; // with the label that the package's index gives it: "2.5.1+cu118"
    Strings requires;
    bool is_read; // in the catalogue or the cache, and not only in the table of torch's builds
} KnownRelease;

typedef VEC(KnownRelease) KnownReleases;

// The known releases of the package, on its index, that have a wheel for the platform. Newest
// first.
KnownReleases known_releases(Arena *arena, const KnownFacts *known, const Lock *lock,
                             const PythonPlatform *platform, const LockedPackage *package);
// The known requirements of a build from PyTorch's index. Variants other than PyPI's require other
// NVIDIA wheels, so for them only the bounds on torch are returned.
Strings declared_requirements(Arena *arena, const KnownFacts *known, const char *name,
                              const char *version, Cpu cpu);
// An error unless the hash is one that the package allows.
const Error *check_hash(Arena *arena, const LockedPackage *package, const char *sha256);
// Whether a release of torch or a companion has a wheel for this Python. Every variant is taken to
// serve the same Pythons as PyPI's x86-64 build of that series. True if that is not known.
bool torch_serves_python(Arena *arena, const KnownFacts *known, const char *name,
                         const char *version, PythonPlatform platform);
