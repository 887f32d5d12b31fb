// The rules about packages that disagree, and about failures that only a profile can know.
#pragma once

#include "rules/context.h"

// `entry` is the one that stands for a whole package. `reported` is a conflict that was already
// given as a load fault's cause, or NULL.
void judge_conflicts(const RuleContext *context, const EntryPoint *entry, const Conflict *reported,
                     Outcome *outcome);
void judge_known_failures(const RuleContext *context, const Inventory *inventory,
                          const EntryPoint *entry, Outcome *outcome);
// Whether the conflict accounts for the load fault.
bool conflict_explains(const Conflict *conflict, const LoadFault *fault);
// Replaces the findings in `outcome`, which the entry's conflict explains, with one that names it.
void blame_conflict(const RuleContext *context, const EntryPoint *entry, Outcome *outcome);
