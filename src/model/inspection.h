// What `inspect` has to say about one input.
#pragma once

#include "base/map.h"
#include "model/finding.h"

typedef struct {
    const Inventory *inventory;
    Judgements gpus; // one for each known arch, with any driver
    Floor min_driver, min_glibc;
    Findings findings; // the files that could not be read
    Map kernels;       // path -> Kernels, if they were asked for
    bool list_containers, shows_tree;
} Inspection;

typedef VEC(Inspection) Inspections;
