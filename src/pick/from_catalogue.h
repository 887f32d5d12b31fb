// Picks among the catalogue's releases, with no network.
#pragma once

#include "pick/trial.h"

// Whether the catalogue has facts for some release of a package.
bool is_catalogued(const Catalogue *catalogue, const char *name);
// The stack's releases of the requested packages, as a lock. False if one is absent, is outside its
// bounds, or has no wheel for the platform; or if an earlier stack, in `seen`, had the same.
bool stack_lock(Arena *arena, const CatalogueStack *stack, const LockedPackages *requested,
                const PythonPlatform *platform, Map *seen, Lock *lock);
