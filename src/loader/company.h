// Which entries may have been loaded by the time that another is.
#pragma once

#include "loader/plan.h"

typedef VEC(const PlannedEntry *) Company;

// The plan's modules and libraries, less those that `failed`, filed for company_of().
Map file_companions(Arena *arena, const Plan *plan, const bool *failed);
// Those of its own package and of the packages that it imports, in the plan's order.
Company company_of(Arena *arena, const Map *companions, const PlannedEntry *planned);
