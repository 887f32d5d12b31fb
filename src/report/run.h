// The result of `run`.
#pragma once

#include "model/run_report.h"
#include "report/json.h"
#include "report/page.h"

void write_run(Page *page, const RunReport *report);
// Adds to the document of `check`.
void put_run(Json document, const RunReport *report);
