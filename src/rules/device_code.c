// The Device code rules: does this file have kernels for this GPU?
#include "rules/rules.h"

#include "rules/amd_code.h"
#include "rules/coverage.h"
#include "rules/kernel_evidence.h"
#include "tables/libraries.h"

static const char *gpu_arch(const RuleContext *context)
{
    return arch_name(context->arena, gpu_target(&context->gpu).arch);
}

static const Fix *rebuild_advice(const RuleContext *context, const Binary *binary,
                                 const CodeSetFits *lost)
{
    if (is_amd_context(context))
        return fix_from_text(context->arena, amd_rebuild_advice(context, binary, lost));
    Arena *arena = context->arena;
    const ArchInfo *arch = context->arch;
    WantedBuild build = {context->gpu.arch, gpu_arch(context),
                         .is_own = is_readers_own(context, binary)};
    Version used = binary_toolkit(binary);
    build.toolkit_is_last =
        arch->last_toolkit.count && version_compare(used, arch->last_toolkit) > 0;
    if (build.toolkit_is_last)
        build.toolkit = arch->last_toolkit;
    else if (used.count && version_compare(used, arch->first_toolkit) < 0)
        build.toolkit = arch->first_toolkit;
    return fix_new(arena, (Fix){FIX_REBUILD, .package = binary->package, .build = build,
                                .remark = arch->joins_major_from.count
                                              ? "on a Jetson, use one made for Jetson"
                                              : "a newer driver will not help"});
}

// Why a target that seems to match the GPU does not load on it.
static const char *near_miss(const RuleContext *context, Target target)
{
    if (is_amd_context(context))
        return amd_near_miss(context, target);
    Arena *arena = context->arena;
    if (arch_major(target.arch) != arch_major(context->arch->arch) ||
        target.arch > context->arch->arch)
        return NULL;
    if (target.suffix == 'a')
        return str_format(arena, "%s runs on %s and on nothing else", target_name(arena, target),
                          arch_name(arena, target.arch));
    if (is_borrowed_cubin(target, context->arch))
        return str_format(
            arena, "on a Jetson %s is unsupported before CUDA %s, and expected to fail",
            target_name(arena, target), version_text(arena, context->arch->joins_major_from));
    return NULL;
}

static void explain_near_miss(const RuleContext *context, Finding *finding,
                              const CodeSetFits *set_fits)
{
    const char *why = NULL;
    EACH (set_fit, set_fits)
        EACH (form, &set_fit->set->forms)
            why = why ? why : near_miss(context, form->target);
    if (why)
        add_evidence(context, finding, "why", why);
}

static CodeSetFits lost_of(const RuleContext *context, const CodeSetFits *set_fits)
{
    CodeSetFits lost = {0};
    EACH (set_fit, set_fits)
        if (set_fit->choice.fits != ANSWER_YES)
            PUSH(context->arena, &lost, *set_fit);
    return lost;
}

static void report_no_image(const RuleContext *context, const Binary *binary,
                            const CodeSetFits *set_fits, Outcome *outcome)
{
    CodeSetFits lost = lost_of(context, set_fits);
    bool is_all = lost.count == set_fits->count;
    Finding *finding =
        report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_FAILS, binary,
               "%s has no code for %s%s%s", subject_of(context, binary), gpu_arch(context),
               is_all ? "" : " in ", is_all ? "" : share_of_containers(context, &lost, set_fits));
    finding->cause = "";
    finding->fix = rebuild_advice(context, binary, &lost);
    if (is_all)
        add_evidence(context, finding, "has", describe_targets(context, set_fits));
    else
        add_lost_kernels(context, finding, binary, &lost);
    explain_near_miss(context, finding, &lost);
}

static void report_partial(const RuleContext *context, const Binary *binary,
                           const CodeSetFits *set_fits, const CodeSetFits *lost, Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_KERNELS_MISSING, VERDICT_PARTIAL, binary,
                              "%s has no code for %s in %s", subject_of(context, binary),
                              gpu_arch(context), share_of_containers(context, lost, set_fits));
    finding->fix = rebuild_advice(context, binary, lost);
    add_lost_kernels(context, finding, binary, lost);
    explain_near_miss(context, finding, lost);
}

// Reports containers that do not load but seem meant for other GPUs. They are always listed,
// because the file cannot prove that the program never calls them.
static void report_tolerated(const RuleContext *context, const Binary *binary,
                             const CodeSetFits *set_fits, Outcome *outcome)
{
    CodeSetFits lost = lost_of(context, set_fits);
    if (!lost.count || binary->library.name)
        return;
    Finding *finding = report(context, outcome, RULE_KERNELS_MISSING, VERDICT_RUNS, binary,
                              "%s has no code for %s in %s, which look meant for other GPUs",
                              subject_of(context, binary), gpu_arch(context),
                              share_of_containers(context, &lost, set_fits));
    finding->severity = SEVERITY_NOTE;
    EACH (set_fit, &lost)
        if (!is_plainly_for_other_gpus(set_fit->set, is_amd_context(context) ? context->gpu.arch
                                                                             : context->arch->arch))
            finding->severity = SEVERITY_WARNING;
    // Ask for action only if half of the containers are lost and some are not plainly for other
    // GPUs, since that may be a mistake in the build.
    finding->fix = finding->severity == SEVERITY_WARNING &&
                           2 * count_containers(&lost) >= count_containers(set_fits)
                       ? fix_advice(context->arena,
                                    "if the program calls these kernels on this GPU, use a build "
                                    "that has them for %s",
                                    gpu_arch(context))
                       : fix_nothing(context->arena,
                                     "nothing, unless the program calls these kernels on this GPU");
    add_lost_kernels(context, finding, binary, &lost);
}

static void report_unsure(const RuleContext *context, const Binary *binary,
                          const CodeSetFits *set_fits, Outcome *outcome)
{
    Target target = {0};
    EACH (set_fit, set_fits)
        if (set_fit->choice.fits == ANSWER_UNSURE)
            target = set_fit->choice.form->target;
    const char *doubt =
        is_amd_context(context) ? amd_doubt(context, target)
        : target.kind == CODE_UNKNOWN
            ? "holds a kind of device code that gpuvet does not know"
            : str_format(context->arena,
                         "relies on %s code, and it is unconfirmed that a driver loads that there",
                         target_name(context->arena, target));
    Finding *finding =
        report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, binary,
               "cannot tell for %s: %s %s", gpu_arch(context), subject_of(context, binary), doubt);
    finding->cause = "unsure";
    finding->fix = fix_or(context->arena, fix_advice(context->arena, "try it on the GPU"),
                          rebuild_advice(context, binary, set_fits));
    add_evidence(context, finding, "has", describe_targets(context, set_fits));
}

// Whether this is a vendor's library from a toolkit that already knew the GPU.
static bool vendor_knew_gpu(const RuleContext *context, const Binary *binary)
{
    return binary->library.name &&
           (is_amd_context(context) ||
            version_compare(binary_toolkit(binary), context->arch->first_toolkit) >= 0);
}

// As coverage_of(), but the gaps in a vendor's library are taken as intended if it knew the GPU.
static Coverage coverage_in(const RuleContext *context, const Binary *binary,
                            const CodeSetFits *set_fits, Answer least)
{
    Coverage coverage =
        coverage_of(context, set_fits, least, context->strict && !binary->library.name);
    if (coverage.cover == COVER_PARTIAL && vendor_knew_gpu(context, binary))
        return (Coverage){.cover = COVER_ENOUGH};
    return coverage;
}

// Warns of a vendor's library that predates the GPU and has only PTX for it. The verdict stays, but
// compiling a whole library can take many minutes.
static void report_outdated_library(const RuleContext *context, const Binary *binary,
                                    const CodeSetFits *set_fits, Outcome *outcome)
{
    EACH (set_fit, set_fits)
        if (set_fit->choice.form && set_fit->choice.form->target.kind == CODE_CUBIN)
            return;
    if (!set_fits->count || vendor_knew_gpu(context, binary))
        return;
    Finding *finding =
        report(context, outcome, RULE_NEEDS_JIT, VERDICT_RUNS, binary,
               "%s is older than %s, so the driver must compile its PTX, which NVIDIA did not test",
               subject_of(context, binary), gpu_arch(context));
    finding->cause = "outdated";
    finding->fix = fix_advice(context->arena, "use libraries for CUDA %s or later",
                              version_text(context->arena, context->arch->first_toolkit));
}

// Reports a library that has dropped this GPU. True if no other rule about its code is needed.
static bool judge_refusal(const RuleContext *context, const Binary *binary, Outcome *outcome)
{
    const GpuRefusal *refusal = library_refusal(binary->library.name, binary->library.version,
                                                context->gpu.arch, context->gpu.product);
    if (!refusal)
        return false;
    Finding *finding =
        report(context, outcome, RULE_LIBRARY_DROPPED_GPU,
               refusal->unconfirmed ? VERDICT_UNKNOWN : VERDICT_FAILS, binary,
               refusal->unconfirmed ? "sources disagree on whether %s supports %s (%s)"
                                    : "%s does not support %s (%s)",
               subject_of(context, binary), gpu_arch(context), context->arch->generation);
    finding->cause = binary->library.name;
    finding->symptom = refusal->symptom;
    finding->fix = fix_from_text(context->arena, refusal->advice);
    if (refusal->product)
        finding->message = str_format(context->arena, "%s fails on the %s",
                                      subject_of(context, binary), refusal->product);
    if (refusal->feature)
        limit_to_need(context->arena, finding, NEED_FEATURE, refusal->feature);
    return !refusal->unconfirmed && !refusal->feature;
}

static bool has_kernels(const RuleContext *context, const Binary *binary, const CodeSetFit *set_fit)
{
    // Relocatable code with no kernels holds device functions that kernels in other files will
    // call.
    bool awaits_link = binary->kind == BINARY_OBJECT || binary->kind == BINARY_STATIC_LIBRARY;
    if (awaits_link && set_fit->set->containers.items[0]->relocatable)
        return true;
    return context->facts->has_kernels(context->facts->context, binary, set_fit->set);
}

static bool any_has_kernels(const RuleContext *context, const Binary *binary,
                            const CodeSetFits *set_fits, Answer least)
{
    EACH (set_fit, set_fits)
        if (set_fit->choice.fits >= least && has_kernels(context, binary, set_fit))
            return true;
    return false;
}

// Whether a container that decides the verdict has a kernel. NVIDIA's libraries have thousands of
// empty containers, so finding one kernel spares decompressing the rest.
static bool verdict_rests_on_kernels(const RuleContext *context, const Binary *binary,
                                     const CodeSetFits *set_fits)
{
    Coverage coverage = coverage_in(context, binary, set_fits, ANSWER_YES);
    return coverage.cover == COVER_ENOUGH
               ? any_has_kernels(context, binary, set_fits, ANSWER_YES)
               : any_has_kernels(context, binary, &coverage.to_blame, ANSWER_NO);
}

// Drops the containers that have no kernels, since they are never needed. Finding them takes
// decompression, so this is done only where it could change the result.
static CodeSetFits drop_empty(const RuleContext *context, const Binary *binary,
                              CodeSetFits set_fits)
{
    size_t fitting = 0, loading_cleanly = 0;
    EACH (set_fit, &set_fits) {
        fitting += set_fit->choice.fits != ANSWER_NO;
        loading_cleanly += set_fit->choice.fits == ANSWER_YES &&
                           (binary->library.name || loads_without_jit(context, set_fit));
    }
    if (loading_cleanly == set_fits.count)
        return set_fits;
    if (fitting == 0)
        return any_has_kernels(context, binary, &set_fits, ANSWER_NO) ? set_fits : (CodeSetFits){0};
    if (binary->library.name && verdict_rests_on_kernels(context, binary, &set_fits))
        return set_fits;
    CodeSetFits kept = {0};
    EACH (set_fit, &set_fits)
        if (has_kernels(context, binary, set_fit))
            PUSH(context->arena, &kept, *set_fit);
    return kept;
}

// Reports a file that has only LTO-IR, which would otherwise pass as having no device code.
static void judge_unreadable_code(const RuleContext *context, const Binary *binary,
                                  Outcome *outcome)
{
    bool only_lto = false;
    EACH (container, &binary->containers)
        only_lto |= container_vendor(container) == VENDOR_NVIDIA;
    if (binary->code_sets.count || binary->library.name || !only_lto)
        return;
    Finding *finding = report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, binary,
                              "%s holds only LTO-IR, whose targets are chosen when it is linked",
                              subject_of(context, binary));
    finding->symptom = NULL;
    finding->fix = fix_advice(context->arena, "check the linked program or library");
}

// Damaged code stops only the GPUs for which the driver would choose it.
static void judge_damaged_code(const RuleContext *context, const Binary *binary,
                               const CodeSetFits *set_fits, Outcome *outcome)
{
    const CodeForm *named = NULL;
    CodeSetFits lost = {0};
    size_t fitting = 0;
    EACH (set_fit, set_fits) {
        const CodeForm *chosen = set_fit->choice.form;
        fitting += chosen != NULL;
        if (chosen && chosen->is_damaged)
            PUSH(context->arena, &lost, *set_fit);
        EACH (form, &set_fit->set->forms)
            if (form->is_damaged && (form == chosen || !named))
                named = form;
    }
    if (!named)
        return;
    Verdict effect = !lost.count            ? VERDICT_RUNS
                     : lost.count < fitting ? VERDICT_PARTIAL
                                            : VERDICT_FAILS;
    Finding *finding =
        report(context, outcome, RULE_FILE_DAMAGED, effect, binary, "%s has damaged %s code%s",
               binary->name, target_name(context->arena, named->target),
               lost.count ? "" : ", which this GPU does not use");
    finding->symptom = lost.count ? "\"device kernel image is invalid\"" : NULL;
}

static Cover judge_coverage(const RuleContext *context, const Binary *binary,
                            const CodeSetFits *set_fits, Outcome *outcome)
{
    Coverage coverage = coverage_in(context, binary, set_fits, ANSWER_YES);
    if (coverage.cover != COVER_ENOUGH &&
        coverage_in(context, binary, set_fits, ANSWER_UNSURE).cover > coverage.cover)
        report_unsure(context, binary, set_fits, outcome);
    else if (coverage.cover == COVER_NONE)
        report_no_image(context, binary, set_fits, outcome);
    else if (coverage.cover == COVER_PARTIAL)
        report_partial(context, binary, set_fits, &coverage.to_blame, outcome);
    else
        report_tolerated(context, binary, set_fits, outcome);
    return coverage.cover;
}

bool kernels_decide(const Binary *binary, bool is_entry)
{
    KernelRole role = library_kernel_role(binary->library.name);
    return role == KERNELS_ESSENTIAL || (role == KERNELS_ONE_FEATURE && is_entry);
}

void judge_device_code(const RuleContext *context, const Binary *binary, bool driver_starts_it,
                       Outcome *outcome)
{
    if (judge_refusal(context, binary, outcome))
        return;
    if (!is_amd_context(context))
        judge_unreadable_code(context, binary, outcome);
    GpuTarget gpu_target = gpu_target_of(context);
    CodeSetFits set_fits =
        drop_empty(context, binary, code_set_fits(context->arena, &binary->code_sets, gpu_target));
    if (judge_coverage(context, binary, &set_fits, outcome) == COVER_NONE)
        return;
    judge_damaged_code(context, binary, &set_fits, outcome);
    if (is_amd_context(context)) {
        judge_amd_spirv_and_kernel_files(context, binary, &set_fits, outcome);
        return;
    }
    // Skip the PTX and compression rules for NVIDIA's libraries. They hold newer PTX and
    // compression, yet NVIDIA supports them on every driver of their CUDA major, so they must avoid
    // that code on older drivers.
    if (binary->library.name) {
        report_outdated_library(context, binary, &set_fits, outcome);
        return;
    }
    Outcome chosen = {0};
    judge_chosen_code(context, binary, &set_fits, &chosen);
    if (!driver_starts_it)
        chosen.findings.count = 0;
    outcome_absorb(context->arena, outcome, &chosen);
}
