// The result of `check`.
#pragma once

#include "report/json.h"
#include "report/page.h"

void write_check(Page *page, const Judgements *judgements);
void put_check(Json document, const Judgements *judgements);
