// The steps of `check` that other commands take too.
#pragma once

#include "api/call.h"
#include "model/check_report.h"
#include "model/run_report.h"
#include "rules/judge.h"
#include "world/predict.h"

// Whether any option is set that says what to read, or how. `run` and `fix` refuse those.
bool has_options_for_check_alone(const gpuvet_check_options *options, const Host *host);
// `policy` comes with its facts set.
const Error *read_policy(Arena *arena, const gpuvet_check_options *options, Policy *policy);
const Error *read_scan_options(Arena *arena, const gpuvet_check_options *options, const Host *host,
                               ScanOptions *scan);
// If the options name no machine, this one is probed, which calls its driver.
const Error *read_named_machines(Arena *arena, const gpuvet_check_options *options,
                                 const Host *host, Machines *machine_groups);
// Adds a judgement for each GPU, of software that is installed on `host`.
void judge_installed(Arena *arena, const Policy *policy, const Host *host,
                     const Machines *machine_groups, const Inventory *inventory,
                     Judgements *judgements);

// check_build.c: `check --build`, which asks whether this toolchain can compile CUDA code for these
// GPUs.

// `path` is an environment, a project or an sdist, as it was typed. It may be NULL.
const Error *check_build(Arena *arena, const ScanOptions *options, const Policy *policy,
                         const Machines *machines, const char *path, Judgements *judgements);

// check_result.c

// Makes the report the result's answer in every format. The report must be in the result's arena.
void set_check_result(gpuvet_result *result, CheckReport *report, uint64_t flags);

// run_judging.c: judges a command that has been run with trace_command().

typedef struct {
    const Policy *policy;
    const Machines *machines;
    ScanOptions scan;        // its host has the variables that the command was given
    const char *environment; // NULL: the one that the command used most
    bool keeps_status; // a read error becomes a finding, so that gpuvet exits as the command did
} RunJudging;

// `runs` has at least one. The report's `check` has only its judgements set.
const Error *judge_runs(Arena *arena, const RunJudging *judging, const Runs *runs,
                        RunReport *report);

// run_trials.c: imports each asked-for package of the environment, each in a process of its own,
// and where `has_gpu` runs each framework's small computation.
const Error *try_packages(Arena *arena, const RunJudging *judging, bool has_gpu, Runs *runs);
