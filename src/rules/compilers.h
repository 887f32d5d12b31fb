// Rules on the toolchain that a package or a build uses.
#pragma once

#include "rules/context.h"

void judge_tools(const RuleContext *context, const Inventory *inventory, const EntryPoint *entry,
                 Outcome *outcome);
// Whether the entry has found a tool of that name which the judged machine will have too.
bool uses_tool_there(const RuleContext *context, const Inventory *inventory,
                     const EntryPoint *entry, const char *name);
// The fix that installs a profile's requirements, with {cuda} filled in. `cuda` may be not known;
// the newest that suits the machine is then taken. NULL for none.
const Fix *profile_install_fix(const RuleContext *context, Installer installer,
                               const Strings *requirements, Version cuda);
