// A recorded run as a second source of requests and results. The record says what loaded and what
// did not; the loader's model takes the same steps, and says why.
#pragma once

#include "model/run.h"
#include "plan/gpu_use.h"
#include "plan/plan.h"

typedef struct Observation Observation;

// Adds to the plan one import for each program that ran. `graph` may be NULL.
const Observation *plan_observed(const Run *run, const PackageGraph *graph, const Loader *loader,
                                 Plan *plan);
// Merges the entries of those imports with the predicted ones, which they outrank.
EntryPoints reconcile_entries(const Observation *observation, const EntryPoints *entries);
// The owners of the files that were opened, even if they did not load.
Packages observed_packages(const Observation *observation);
