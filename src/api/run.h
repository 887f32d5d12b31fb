// Judges a command that has been run with trace_command().
#pragma once

#include "api/check.h"
#include "model/run_report.h"

typedef struct {
    const Policy *policy;
    const Machines *machines;
    ScanOptions scan;        // its host has the variables that the command was given
    const char *environment; // NULL: the one that the command used most
    bool keeps_status; // an error in reading becomes a finding, so gpuvet ends as the command did
} RunJudging;

// `runs` has at least one. The report's `check` has only its judgements set.
const Error *judge_runs(Arena *arena, const RunJudging *judging, const Runs *runs,
                        RunReport *report);

// run_trials.c: imports each asked-for package of the environment, each in a process of its own,
// and where `has_gpu` runs each framework's small computation.
const Error *try_packages(Arena *arena, const RunJudging *judging, bool has_gpu, Runs *runs);
