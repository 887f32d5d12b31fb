// The reverse question: on which GPUs and drivers does an input run?
#pragma once

#include "model/facts.h"
#include "model/inspection.h"

Inspection survey(Arena *arena, const DearFacts *facts, const Inventory *inventory);
