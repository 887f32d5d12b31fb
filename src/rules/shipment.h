// Warnings about how a package was put together.
#pragma once

#include "rules/trial.h"

void judge_shipment(const Trial *trial, const Inventory *inventory, Outcome *outcome);
