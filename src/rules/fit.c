#include "rules/fit.h"

bool is_borrowed_cubin(Target target, const ArchInfo *gpu)
{
    return target.kind == CODE_CUBIN && gpu->joins_major_from.count && !target.suffix &&
           arch_major(target.arch) == arch_major(gpu->arch) && target.arch < gpu->arch;
}

// Whether a cubin for a lower minor of the same major loads, when the cubin or the GPU is a
// Tegra's.
static Answer cubin_crosses_tegra(const ArchInfo *code, Version toolkit, GpuTarget gpu_target)
{
    const ArchInfo *tegra = code && code->tegra ? code : gpu_target.arch;
    Version from = tegra->joins_major_from;
    if (!from.count || version_compare(gpu_target.driver_level, from) < 0)
        return ANSWER_NO;
    // NVIDIA's sources disagree on whether a Tegra's cubin loads on other GPUs, and do not say
    // whether the toolkit must be as new as the driver.
    return tegra == code || version_compare(toolkit, from) < 0 ? ANSWER_UNSURE : ANSWER_YES;
}

GpuTarget gpu_target_of(const RuleContext *context)
{
    if (is_amd_context(context))
        return (GpuTarget){.amd = amd_usual_target(gpu_target(&context->gpu))};
    return (GpuTarget){context->arch, context->driver.cuda, context->driver.jit};
}

Answer target_fits(Target target, Version toolkit, GpuTarget gpu_target)
{
    if (arch_vendor(target.arch) == VENDOR_AMD)
        return ANSWER_NO;
    Arch gpu = gpu_target.arch->arch, code = arch_canonical(target.arch);
    if (target.kind == CODE_UNKNOWN)
        return ANSWER_UNSURE;
    if (code == gpu)
        return ANSWER_YES;
    // Plain PTX is compared by its own number, not its canonical one: compute_101 also compiles for
    // sm_103.
    if (target.kind == CODE_PTX && !target.suffix)
        return target.arch < arch_as_numbered(gpu, gpu_target.driver_level) ? ANSWER_YES
                                                                            : ANSWER_NO;
    if (target.suffix == 'a' || arch_major(code) != arch_major(gpu) || code > gpu)
        return ANSWER_NO;
    const ArchInfo *code_info = arch_info(code);
    if (gpu_target.arch->tegra || (code_info && code_info->tegra))
        return cubin_crosses_tegra(code_info, toolkit, gpu_target);
    return ANSWER_YES;
}

// Any cubin beats any PTX, and within a kind the nearest arch wins.
static bool is_preferred(Target a, Target b)
{
    if (a.kind != b.kind)
        return a.kind < b.kind;
    return arch_canonical(a.arch) > arch_canonical(b.arch);
}

Choice choose_form(const CodeSet *set, GpuTarget gpu_target)
{
    if (gpu_target.amd.arch)
        return amd_choose_form(set, gpu_target.amd);
    Choice best = {ANSWER_NO, NULL};
    EACH (form, &set->forms) {
        if (gpu_target.jit & (form->target.kind == CODE_CUBIN ? JIT_FORCED : JIT_FORBIDDEN))
            continue;
        Answer fits = target_fits(form->target, set->toolkit, gpu_target);
        if (fits > best.fits ||
            (fits == best.fits && best.form && is_preferred(form->target, best.form->target)))
            best = (Choice){fits, form};
    }
    return best;
}
