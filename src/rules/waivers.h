// Findings that the user has chosen to accept.
#pragma once

#include "model/finding.h"

typedef struct {
    Rule rule;
    const char *glob; // NULL: everywhere
    const char *text; // as it was given
    bool is_used;     // set by apply_waivers()
} Waiver;

typedef VEC(Waiver) Waivers;

// "RULE" or "RULE:GLOB"
const Error *waiver_parse(Arena *arena, const char *text, Waiver *waiver);
// Whether a waiver of this rule has a glob that matches a package's name.
bool is_waived_by_name(const Waivers *waivers, Rule rule, const char *name);
// Marks the waived findings, and returns the verdict of the rest.
Verdict apply_waivers(const Waivers *waivers, Findings *findings);
// The texts of those that have matched no finding.
Strings unused_waivers(Arena *arena, const Waivers *waivers);
