// Reports the lines of Python that raise at import, and the Python that could not be read.
#pragma once

#include "rules/context.h"
#include "rules/waivers.h"

// `fault` must outlive the finding.
Finding *report_import_fault(const RuleContext *context, const ImportFault *fault,
                             Outcome *outcome);
// Reports each of the inventory's, and lowers the verdicts in `packages` by them.
void judge_imports(const RuleContext *context, const Waivers *waivers, const Inventory *inventory,
                   Outcome *outcome, PackageVerdicts *packages);
