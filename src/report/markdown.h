// The result of `check`, for a CI summary or a bug report.
#pragma once

#include "report/page.h"

void write_check_markdown(Page *page, const Judgements *judgements);
