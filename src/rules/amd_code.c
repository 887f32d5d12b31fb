// The parts of the Device code rules that apply only to AMD's GPUs.
#include "rules/amd_code.h"

#include "rules/fit.h"
#include "rules/kernel_evidence.h"
#include "tables/amd_archs.h"
#include "tables/tables.h"

#define OVERRIDE_RISK "it can hang the GPU or give wrong results"

static bool all_load_on(const CodeSetFits *set_fits, Target gpu)
{
    EACH (set_fit, set_fits)
        if (amd_choose_form(set_fit->set, amd_usual_target(gpu)).fits != ANSWER_YES)
            return false;
    return true;
}

// The processor that HSA_OVERRIDE_GFX_VERSION could name: the nearest one in the GPU's family for
// which every lost set has code. 0 if there is none.
static Arch override_candidate(const Gpu *gpu, const CodeSetFits *lost)
{
    Arch best = 0;
    AmdArchs archs = amd_archs();
    EACH (arch, &archs)
        if (arch->arch != gpu->arch && amd_archs_are_kin(gpu->arch, arch->arch) &&
            (!best || (arch->arch < gpu->arch && gfx_minor(arch->arch) == gfx_minor(gpu->arch))) &&
            all_load_on(lost, (Target){CODE_GFX, arch->arch, .modes = gpu->modes}))
            best = arch->arch;
    return best;
}

// Advice to set a variable instead of using another build, or NULL.
static const char *setting_advice(const RuleContext *context, const CodeSetFits *lost)
{
    Arena *arena = context->arena;
    const Gpu *gpu = &context->gpu;
    Target other = amd_usual_target(gpu_target(gpu));
    other.modes.xnack = other.modes.xnack == MODE_ON ? MODE_OFF : MODE_ON;
    if (gpu->passed_off_as && all_load_on(lost, (Target){CODE_GFX, gpu->arch, .modes = gpu->modes}))
        return str_format(arena, "unset " OVERRIDE_VARIABLE ", since there is code for %s itself",
                          arch_name(arena, gpu->arch));
    if (all_load_on(lost, other))
        return str_format(arena, "set " XNACK_VARIABLE "=%d, if the kernel driver allows that mode",
                          other.modes.xnack == MODE_ON);
    return NULL;
}

static bool has_other_amd_gpu(const RuleContext *context)
{
    EACH (gpu, &context->machine->gpus)
        if (gpu_vendor(gpu) == VENDOR_AMD && gpu->arch != context->gpu.arch)
            return !context->machine->gpus_are_named;
    return false;
}

const char *amd_rebuild_advice(const RuleContext *context, const Binary *binary,
                               const CodeSetFits *lost)
{
    Arena *arena = context->arena;
    const char *arch = arch_name(arena, context->gpu.arch),
               *setting = setting_advice(context, lost);
    Text advice = {.arena = arena};
    if (setting && context->gpu.passed_off_as)
        return setting;
    bool is_own = is_readers_own(context, binary);
    text_add(&advice, "%s code for %s%s", is_own ? "build it with" : "install a build that has",
             arch, setting ? " in any mode" : "");
    if (is_own)
        text_add(&advice, " (--offload-arch=%s)", arch);
    if (context->gpu.passed_off_as)
        text_add(&advice, ", and unset " OVERRIDE_VARIABLE);
    if (has_other_amd_gpu(context))
        text_add(&advice, "; or hide this GPU with HIP_VISIBLE_DEVICES");
    Arch other = override_candidate(&context->gpu, lost);
    if (setting)
        text_add(&advice, "; or %s", setting);
    else if (other)
        text_add(&advice, "; %s would load the code for %s, but " OVERRIDE_RISK,
                 override_setting(arena, other), arch_name(arena, other));
    return advice.chars;
}

const char *amd_near_miss(const RuleContext *context, Target target)
{
    Arena *arena = context->arena;
    Target stated = gpu_target(&context->gpu), gpu = amd_usual_target(stated);
    if (amd_processor_fits(target, gpu.arch) == ANSWER_YES)
        return str_format(arena, "%s needs other modes than those of the GPU, which is %s%s",
                          target_name(arena, target),
                          target_compare(stated, gpu) ? "by default " : "",
                          target_name(arena, gpu));
    if (gfx_step(target.arch) == GFX_ANY && arch_major(target.arch) == arch_major(gpu.arch))
        return str_format(arena, "%s does not cover %s", target_name(arena, target),
                          arch_name(arena, gpu.arch));
    return NULL;
}

const char *amd_doubt(const RuleContext *context, Target target)
{
    if (target.arch == ARCH_AMD)
        return "holds code for a processor that gpuvet does not know";
    bool is_for_it = amd_processor_fits(target, gpu_target(&context->gpu).arch) == ANSWER_YES;
    return str_format(context->arena,
                      is_for_it
                          ? "relies on %s code, and the GPU's modes are not known; `rocminfo` "
                            "prints them, and --gpu and --on take that"
                          : "relies on %s code, and gpuvet's tables do not say if that covers it",
                      target_name(context->arena, target));
}

static void judge_spirv(const RuleContext *context, const Binary *binary,
                        const CodeSetFits *set_fits, Outcome *outcome)
{
    CodeSetFits compiled = {0};
    EACH (set_fit, set_fits)
        if (set_fit->choice.fits == ANSWER_YES && set_fit->choice.form->target.kind == CODE_SPIRV)
            PUSH(context->arena, &compiled, *set_fit);
    if (!compiled.count || binary->library.name)
        return;
    const char *arch = arch_name(context->arena, gpu_target(&context->gpu).arch);
    Finding *finding = report(
        context, outcome, RULE_NEEDS_JIT, VERDICT_JIT, binary,
        "for %s, %s has %s only as SPIR-V, which the HIP runtime compiles at first use", arch,
        subject_of(context, binary), share_of_containers(context, &compiled, set_fits));
    finding->cause = "";
    finding->fix = fix_advice(context->arena,
                              "to avoid the wait, use a build that has machine code for %s", arch);
    add_evidence(context, finding, "has", describe_targets(context, &compiled));
}

static void report_elsewhere(const RuleContext *context, const Binary *binary, const char *where,
                             const char *fix, Outcome *outcome)
{
    Finding *finding =
        report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, binary,
               "cannot tell for %s: %s keeps kernels %s",
               arch_name(context->arena, context->gpu.arch), subject_of(context, binary), where);
    finding->cause = where;
    finding->symptom = NULL;
    finding->fix = fix_from_text(context->arena, fix);
}

static void judge_kernel_files(const RuleContext *context, const Binary *binary, Outcome *outcome)
{
    Arena *arena = context->arena;
    const KernelFiles *files = &binary->kernel_files;
    if (!files->folder) {
        report_elsewhere(context, binary, "in a folder rocblas/library, which was not found",
                         "check the library where it is installed, and see that "
                         "ROCBLAS_TENSILE_LIBPATH is unset or right",
                         outcome);
        return;
    }
    CodeSet set = {0};
    EACH (target, &files->targets)
        PUSH(arena, &set.forms, {.target = *target});
    CodeSetFit set_fit = {&set, choose_form(&set, gpu_target_of(context))};
    if (set_fit.choice.fits == ANSWER_YES)
        return;
    Finding *finding = report(context, outcome, RULE_LIBRARY_DROPPED_GPU,
                              effect_if_sure(set_fit.choice.fits, VERDICT_FAILS), binary,
                              "%s has no kernel files for %s", binary->library.title,
                              arch_name(arena, gpu_target(&context->gpu).arch));
    finding->cause = binary->library.name;
    finding->fix =
        fix_from_text(arena, amd_rebuild_advice(context, binary, &(CodeSetFits){&set_fit, 1, 1}));
    add_evidence(context, finding, "has", targets_text(arena, &files->targets));
    add_evidence(context, finding, "in", files->folder);
}

void judge_amd_spirv_and_kernel_files(const RuleContext *context, const Binary *binary,
                                      const CodeSetFits *set_fits, Outcome *outcome)
{
    judge_spirv(context, binary, set_fits, outcome);
    if (binary->has_amd_code && !binary_has_code_for(binary, VENDOR_AMD))
        report_elsewhere(context, binary, "in files or in a form that gpuvet does not read",
                         binary->kind == BINARY_OBJECT || binary->kind == BINARY_STATIC_LIBRARY
                             ? "check the linked program or library"
                             : "if it has .kpack files, see that one is named for this processor",
                         outcome);
    if (binary->kernel_files.are_needed)
        judge_kernel_files(context, binary, outcome);
}

void judge_override(const RuleContext *context, Outcome *outcome)
{
    const Gpu *gpu = &context->gpu;
    if (!gpu->passed_off_as)
        return;
    Arena *arena = context->arena;
    bool is_close = amd_archs_are_kin(gpu->arch, gpu->passed_off_as);
    Finding *finding = report(
        context, outcome, RULE_NO_KERNEL_IMAGE, is_close ? VERDICT_RUNS : VERDICT_UNKNOWN, NULL,
        "%s has %s run the code for %s%s", override_setting(arena, gpu->passed_off_as),
        arch_name(arena, gpu->arch), arch_name(arena, gpu->passed_off_as),
        is_close ? "; that it loads does not prove that it works" : ", which is of another family");
    finding->symptom = "a hung GPU, a memory fault, or wrong results";
    finding->fix = fix_advice(arena, "unset it, with a build that has code for %s",
                              arch_name(arena, gpu->arch));
}
