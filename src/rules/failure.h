// What a run adds to the judgement of the software that it used.
#pragma once

#include "model/run_report.h"
#include "rules/blame.h"
#include "rules/judge.h"

// Leaves out the packages that the run never touched.
void keep_used_packages(Owners *owners, const Run *run, Inventory *inventory);
// Adds the cause of each failure, and sets aside what the run has shown not to matter.
void judge_run(Arena *arena, const Policy *policy, const Run *run, const Failures *failures,
               Judgement *judgement);
bool has_simply_no_gpu(const Machine *machine);

// blame_finding.c
Finding finding_of_blame(Arena *arena, const Inventory *inventory, const Failure *failure);
// May be NULL.
const Fix *fix_for_blame(Arena *arena, const Inventory *inventory, const Blame *blame);
// The line, cut at a word if it is very long.
const char *short_error(Arena *arena, const char *line);
