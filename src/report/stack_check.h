// `check --for`, as text and as JSON with the keys of `check`.
#pragma once

#include "model/stack_check.h"
#include "report/json.h"
#include "report/page.h"

void write_stack_checks(Page *page, const StackChecks *checks);
void put_stack_checks(Json document, const StackChecks *checks);
