// The steps of `check` that other questions take too.
#pragma once

#include "api/call.h"
#include "model/check_report.h"
#include "rules/judge.h"
#include "world/predict.h"

// `policy` comes with its facts set.
const Error *read_policy(Arena *arena, const gpuvet_check_options *options, Policy *policy);
const Error *read_scan_options(Arena *arena, const gpuvet_check_options *options, const Host *host,
                               ScanOptions *scan);
// If the options name none, it is this machine, whose driver is then called.
const Error *read_named_machines(Arena *arena, const gpuvet_check_options *options,
                                 const Host *host, Machines *machine_groups);
// Adds a judgement for each GPU, of software that is installed on `host`.
void judge_installed(Arena *arena, const Policy *policy, const Host *host,
                     const Machines *machine_groups, const Inventory *inventory,
                     Judgements *judgements);
