// Findings for the files of a folder that could not be read.
#pragma once

#include "rules/trial.h"

void judge_unread_files(const Trial *trial, const Inventory *inventory, Outcome *outcome);
