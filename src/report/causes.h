// The findings of all results, gathered so that each root cause is there once.
#pragma once

#include "base/map.h"
#include "model/check_report.h"

typedef struct {
    const Finding *finding;
    const Judgement *judgement;
} Occurrence;

typedef enum {
    URGENCY_NONE,   // a note, a waived finding, or a warning whose fix is to do nothing
    URGENCY_ADVICE, // it passes, and could be better
    URGENCY_BLOCKS, // it makes the check fail
} Urgency;

typedef struct {
    VEC(Occurrence) occurrences; // the first is among the worst, and is the one shown
    Urgency urgency;
} Cause;

typedef VEC(Cause *) Causes;

// Worst first. Unless `exactly`, a cause also takes in the same fault in other files of its package
// and on other GPUs.
Causes causes_of(Arena *arena, const CheckReport *report, bool exactly);
// The names of the packages that an error is about.
Map blamed_packages(Arena *arena, const Judgements *judgements);
// The text, with `replacement` wherever `arch` stands as a word. `arch` may be NULL.
const char *with_word_replaced(Arena *arena, const char *text, const char *arch,
                               const char *replacement);
// The text, with `replacement` wherever it names the result's architecture.
const char *with_arch_replaced(Arena *arena, const char *text, const Judgement *judgement,
                               const char *replacement);

static inline const Finding *cause_finding(const Cause *cause)
{
    return cause->occurrences.items[0].finding;
}
