#include "rules/jit_settings.h"

static bool is_among(const Finding *finding, const Findings *findings)
{
    EACH (other, findings)
        if (other->rule == finding->rule && other->effect == finding->effect &&
            str_equal(other->path, finding->path))
            return true;
    return false;
}

void blame_jit_setting(Arena *arena, Judgement *judgement, const Judgement *usual)
{
    bool is_forced = judgement->machine->driver.jit == JIT_FORCED;
    EACH (finding, &judgement->findings) {
        if (is_among(finding, &usual->findings))
            continue;
        finding->message = str_format(arena, "%s, since %s", finding->message,
                                      is_forced ? "CUDA_FORCE_PTX_JIT rules out its machine code"
                                                : "CUDA_DISABLE_PTX_JIT rules out its PTX");
        finding->fix = fix_then(
            arena,
            fix_set_variable(arena, is_forced ? "CUDA_FORCE_PTX_JIT" : "CUDA_DISABLE_PTX_JIT",
                             NULL),
            fix_set_variable(arena, is_forced ? "CUDA_FORCE_JIT" : "CUDA_DISABLE_JIT", NULL));
    }
}
