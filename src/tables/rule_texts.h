// What each rule means, and the run-time errors that it predicts.
#pragma once

#include "model/finding.h"

typedef struct {
    const char *id, *family;
    const char *summary, *detail;
    const char *symptom, *fix; // for a finding that has nothing more exact to say
    const char *amd_symptom;   // NULL if it is the same on an AMD GPU
} RuleText;

typedef VEC(const RuleText *) RuleTexts;

const RuleText *rule_text(Rule rule);
// In any letter case, and with `_` for `-`.
bool rule_from_id(Arena *arena, const char *id, Rule *rule);
