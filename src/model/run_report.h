// All that `run` found.
#pragma once

#include "model/blame.h"
#include "model/check_report.h"
#include "model/run.h"

typedef struct {
    const Run *run;
    Blame blame;
} Failure;

typedef VEC(Failure) Failures;

typedef struct {
    CheckReport check; // has no judgements if the run was healthy and none were asked for
    Runs runs;         // the user's command, or else those that tried the packages
    Failures failures; // one for each run that failed
    bool has_command;
    const char *node; // this machine's name, if the run is one of several ranks; else NULL
    uint32_t rank;
} RunReport;
