// Which piece of a bundle the HIP runtime takes for an AMD GPU.
#include "rules/fit.h"

#include "tables/amd_archs.h"

Target amd_usual_target(Target gpu)
{
    const AmdArch *arch = amd_arch(gpu.arch);
    if (arch && gpu.modes.sramecc == MODE_ANY)
        gpu.modes.sramecc = arch->usual.sramecc;
    if (arch && gpu.modes.xnack == MODE_ANY)
        gpu.modes.xnack = arch->usual.xnack;
    return gpu;
}

Answer amd_processor_fits(Target code, Arch gpu)
{
    if (code.kind == CODE_SPIRV || code.arch == gpu)
        return ANSWER_YES;
    if (code.kind != CODE_GFX || code.arch == ARCH_AMD)
        return code.kind == CODE_GFX ? ANSWER_UNSURE : ANSWER_NO;
    const AmdArch *arch = amd_arch(gpu);
    if (arch && arch->generic)
        return code.arch == arch->generic ? ANSWER_YES : ANSWER_NO;
    // The tables do not say which generic target, if any, covers the newest processors.
    bool may_cover = gfx_step(code.arch) == GFX_ANY && arch_major(code.arch) == arch_major(gpu) &&
                     (gfx_minor(code.arch) == GFX_ANY || gfx_minor(code.arch) == gfx_minor(gpu));
    return may_cover && amd_arch_may_be_new(gpu) ? ANSWER_UNSURE : ANSWER_NO;
}

static bool mode_fits(uint8_t code, uint8_t gpu)
{
    return code == MODE_ANY || code == gpu;
}

// The runtime prefers machine code to SPIR-V. A set lists machine code first, so the first fit
// wins.
static Choice choose_in_modes(const CodeSet *set, Arch gpu, Modes modes)
{
    Choice best = {ANSWER_NO, NULL};
    EACH (form, &set->forms) {
        Answer fits = amd_processor_fits(form->target, gpu);
        if (fits > best.fits && mode_fits(form->target.modes.sramecc, modes.sramecc) &&
            mode_fits(form->target.modes.xnack, modes.xnack))
            best = (Choice){fits, form};
    }
    return best;
}

// A mode that is not known is tried both ways, and the answer is sure only if they agree.
Choice amd_choose_form(const CodeSet *set, Target gpu)
{
    static const Modes states[] = {
        {MODE_OFF, MODE_OFF}, {MODE_OFF, MODE_ON}, {MODE_ON, MODE_OFF}, {MODE_ON, MODE_ON}};
    Choice best = {ANSWER_NO, NULL};
    Answer least = ANSWER_YES;
    EACH_ROW (state, states) {
        if (!mode_fits(gpu.modes.sramecc, state->sramecc) ||
            !mode_fits(gpu.modes.xnack, state->xnack))
            continue;
        Choice choice = choose_in_modes(set, gpu.arch, *state);
        least = MIN(least, choice.fits);
        best = choice.fits > best.fits ? choice : best;
    }
    best.fits = least == best.fits ? least : ANSWER_UNSURE;
    return best;
}
