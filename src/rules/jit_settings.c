// The variables that force or forbid JIT, as the cause of a finding.
#include "rules/rules.h"

static bool is_among(const Finding *finding, const Findings *findings)
{
    EACH (other, findings)
        if (other->rule == finding->rule && other->effect == finding->effect &&
            str_equal(other->path, finding->path))
            return true;
    return false;
}

static const struct {
    JitMode mode;
    const char *variable, *short_form, *ruled_out;
} settings[] = {
    {JIT_FORCED, "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT", "machine code"},
    {JIT_FORBIDDEN, "CUDA_DISABLE_PTX_JIT", "CUDA_DISABLE_JIT", "PTX"},
};

static void blame_settings(Arena *arena, JitMode mode, Finding *finding)
{
    const Fix *fix = NULL;
    EACH_ROW (setting, settings) {
        if (!(mode & setting->mode))
            continue;
        finding->message =
            str_format(arena, "%s%s %s rules out its %s", finding->message,
                       fix ? " and" : ", since", setting->variable, setting->ruled_out);
        const Fix *unset = fix_then(arena, fix_set_variable(arena, setting->variable, NULL),
                                    fix_set_variable(arena, setting->short_form, NULL));
        fix = fix ? fix_then(arena, fix, unset) : unset;
    }
    finding->fix = fix;
}

void blame_jit_setting(Arena *arena, Judgement *judgement, const Judgement *usual)
{
    EACH (finding, &judgement->findings)
        if (!is_among(finding, &usual->findings))
            blame_settings(arena, judgement->machine->driver.jit, finding);
}
