// The facts that a user states: --set, --with and --archs.
#pragma once

#include "find/find.h"
#include "model/build.h"
#include "tables/build_tools.h"

typedef struct {
    Build build; // the facts that --set gave
    bool sets_commit, sets_targets, sets_min_driver, sets_component[COMPONENT_COUNT];
    bool has_with, has_archs;
    FindRequest with;
    Targets archs;
} Settings;

// `dialect` may be NULL.
const Error *settings_read(Arena *arena, const Strings *pairs, const Strings *with,
                           const Strings *archs, const char *dialect, Settings *settings);
