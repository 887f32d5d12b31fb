// Fixes that ask for a newer driver.
#include "rules/rules.h"

#include "tables/cuda_releases.h"

const Fix *driver_fix(const RuleContext *context, Version needed, const Fix *otherwise)
{
    Arena *arena = context->arena;
    unsigned last = context->arch->last_branch;
    if (otherwise && last && (!needed.count || needed.part[0] > last))
        return fix_with_remark(arena, otherwise,
                               "a newer driver will not help, as %u is the last for %s", last,
                               arch_support_name(context->arch));
    if (otherwise && !needed.count)
        return fix_or(arena,
                      fix_advice(arena, "install a driver newer than %u",
                                 cuda_release_newest()->driver.part[0]),
                      otherwise);
    return fix_new(arena, (Fix){FIX_DRIVER, .version = needed, .otherwise = otherwise});
}
