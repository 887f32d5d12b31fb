// Errors that programs print, and the rules that cause them.
#pragma once

#include "tables/rule_texts.h"

// The likeliest cause first. Case, punctuation and line breaks in the text do not matter.
RuleTexts rules_behind_error(Arena *arena, const char *text);
