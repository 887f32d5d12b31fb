// `inspect --tree`: which copy of each library wins, and why.
#pragma once

#include "report/json.h"
#include "report/page.h"

void write_tree(Page *page, const Inventory *inventory);
// Adds an item to `list` for each entry point.
void put_tree(Json list, const Inventory *inventory);
