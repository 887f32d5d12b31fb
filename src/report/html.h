// The result of `check`, as one page that loads nothing and has no script.
#pragma once

#include "model/check_report.h"
#include "report/page.h"

void write_check_html(Page *page, const CheckReport *report);
// The styles, and the heading. Its words are not escaped.
void write_html_head(Page *page, Verdict colour, const char *answer, const char *rest);
