// The result of `fix`.
#pragma once

#include "model/fix_plan.h"
#include "report/json.h"
#include "report/page.h"

void write_fix(Page *page, const FixReport *report);
void write_fix_markdown(Page *page, const FixReport *report);
void write_fix_html(Page *page, const FixReport *report);
void put_fix(Json document, const FixReport *report);
