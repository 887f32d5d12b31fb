// The result of `machine`.
#pragma once

#include "report/json.h"
#include "report/page.h"

void write_machines(Page *page, const Machines *machines);
void put_machines(Json document, const Machines *machines);
