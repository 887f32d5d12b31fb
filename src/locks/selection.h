// What a lock would install on one platform, with the facts of each wheel.
#pragma once

#include "locks/known_facts.h"
#include "locks/lock.h"
#include "world/predict.h"

typedef struct {
    const Lock *lock;
    PythonPlatform platform;
    LockInfo info;
    const Catalogue *catalogue;
    MarkerEnvironment markers;
} Selection;

// Downloads nothing. If the platform names no Python, one is chosen that the lock allows.
const Error *select_packages(Arena *arena, const KnownFacts *known, const Lock *lock,
                             PythonPlatform platform, Selection *selection);
// Chooses a known release for each range, adds what the packages require, and finds their facts.
const Error *add_dependencies(Arena *arena, const KnownFacts *known, Selection *selection);
// NULL if there is none.
LockedPackage *selected_package(const Selection *selection, const char *name);
// The Python to take where nothing names one.
#define USUAL_PYTHON ((Version)V2(3, 12))

// lock_world.c: places the facts of a lock's wheels as an environment, and predicts that.

// The host of `options` is not used. `inventory` comes with its input set.
const Error *predict_selection(Arena *arena, const ScanOptions *options, Selection selection,
                               Inventory *inventory);
