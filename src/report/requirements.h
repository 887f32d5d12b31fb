// What a package leaves to others.
#pragma once

#include "report/json.h"
#include "report/page.h"

// A line for each supplier, after an empty one. Nothing if there are no requirements.
void write_requirements(Page *page, const Inventory *inventory);
// Adds to `list`.
void put_requirements(Json list, const Inventory *inventory);
