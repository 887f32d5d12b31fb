// Sorts machines into kinds that get the same verdicts, so that each is judged once.
#pragma once

#include "model/machine.h"

// In the order of their first members. Each kind has at least one item in `gpus`: where there is
// no GPU to judge, one with neither name nor arch stands in.
Machines machine_kinds(Arena *arena, const Machines *machines);
