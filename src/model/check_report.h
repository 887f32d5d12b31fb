// All that `check` found, and how it was asked to report it.
#pragma once

#include "model/finding.h"

typedef struct {
    Judgements judgements;
    Strings unused_waivers; // as they were given
    bool fails_on_jit;
    bool is_verbose;
    bool is_prediction;  // the input is a program that `gpuvet run` could try
    const char *failure; // how the command of `gpuvet run` failed, as a heading; may be NULL
} CheckReport;

// Whether this verdict gives exit status 0.
static inline bool verdict_passes(Verdict verdict, bool fails_on_jit)
{
    return verdict == VERDICT_RUNS || (verdict == VERDICT_JIT && !fails_on_jit);
}
