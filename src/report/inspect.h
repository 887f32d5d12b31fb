// The result of `inspect`.
#pragma once

#include "model/inspection.h"
#include "report/json.h"
#include "report/page.h"

void write_inspect(Page *page, const Inspections *inspections);
void put_inspect(Json document, const Inspections *inspections);
