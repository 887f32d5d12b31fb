// What keeps a lock from being judged in full.
#pragma once

#include "rules/context.h"

// Does nothing for another kind of input.
void judge_lock(const RuleContext *context, const Inventory *inventory, Outcome *outcome);
// Gives each GPU package that was not read a verdict of its own: unknown, or that of its findings.
void add_unread_verdicts(Arena *arena, const Inventory *inventory, const Findings *findings,
                         PackageVerdicts *verdicts);
// Whether the input is a lock with an unread GPU package whose name has this start.
bool has_unread_gpu_package(const Inventory *inventory, const char *prefix);
