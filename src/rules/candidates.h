// Each entry point, judged on one GPU as if it were sure to load.
#pragma once

#include "base/map.h"
#include "rules/vendor.h"

typedef VEC(const Outcome *) Outcomes;

typedef struct {
    const EntryPoint *entry;
    const Request *request; // the entry's
    Outcomes files;         // the entry's own file first; entries share the outcome of a library
    Verdict verdict;
    Floor min_driver;
    VendorMatch match;
    Need need; // on this GPU
} Candidate;

typedef VEC(Candidate *) Candidates;

// Keeps the best variant of each group. Files for the other vendor's GPUs that the input can do
// without are left out, with a note in `outcome`.
Candidates judge_candidates(const RuleContext *context, const Inventory *inventory,
                            Outcome *outcome);

static inline bool is_other_vendors(VendorMatch match)
{
    return match.side >= SIDE_DOUBTED;
}
