// Findings that the user has chosen to accept.
#pragma once

#include "model/finding.h"

typedef struct {
    Rule rule;
    const char *glob; // NULL: everywhere
} Waiver;

typedef VEC(Waiver) Waivers;

// "RULE" or "RULE:GLOB"
const Error *waiver_parse(Arena *arena, const char *text, Waiver *waiver);
bool is_waived(const Waivers *waivers, const Finding *finding);
