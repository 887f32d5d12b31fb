// Compares two builds, on every known GPU and with any driver.
#pragma once

#include "model/comparison.h"
#include "model/facts.h"

Comparison compare_builds(Arena *arena, const DearFacts *facts, const Inventory *old,
                          const Inventory *new);
