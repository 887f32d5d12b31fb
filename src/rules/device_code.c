#include "rules/device_code.h"

#include "rules/amd_code.h"
#include "rules/chosen_code.h"
#include "rules/kernel_evidence.h"
#include "tables/libraries.h"

static const char *gpu_arch(const Trial *trial)
{
    return arch_name(trial->arena, gpu_target(&trial->gpu).arch);
}

static const char *rebuild_advice(const Trial *trial, const Binary *binary, const Fates *lost)
{
    if (is_amd_trial(trial))
        return amd_rebuild_advice(trial, binary, lost);
    Arena *arena = trial->arena;
    const ArchInfo *arch = trial->arch;
    const char *toolkit = "";
    Version used = binary_toolkit(binary);
    if (arch->last_toolkit.count && version_compare(used, arch->last_toolkit) > 0)
        toolkit = str_format(arena, ", made with CUDA %s or older",
                             version_text(arena, arch->last_toolkit));
    else if (used.count && version_compare(used, arch->first_toolkit) < 0)
        toolkit = str_format(arena, ", made with CUDA %s or later",
                             version_text(arena, arch->first_toolkit));
    const char *flags = binary->library.name
                            ? ""
                            : str_format(arena, " (to build one: -gencode arch=compute_%u,code=%s)",
                                         trial->gpu.arch, gpu_arch(trial));
    return str_format(arena, "install a build that has code for %s%s%s; %s", gpu_arch(trial),
                      toolkit, flags,
                      arch->joins_major_from.count ? "on a Jetson, use one made for Jetson"
                                                   : "a newer driver will not help");
}

// Why a target that looks right is not.
static const char *near_miss(const Trial *trial, Target target)
{
    if (is_amd_trial(trial))
        return amd_near_miss(trial, target);
    Arena *arena = trial->arena;
    if (arch_major(target.arch) != arch_major(trial->arch->arch) || target.arch > trial->arch->arch)
        return NULL;
    if (target.suffix == 'a')
        return str_format(arena, "%s runs on %s and on nothing else", target_name(arena, target),
                          arch_name(arena, target.arch));
    if (is_borrowed_cubin(target, trial->arch))
        return str_format(
            arena, "on a Jetson %s is unsupported before CUDA %s, and expected to fail",
            target_name(arena, target), version_text(arena, trial->arch->joins_major_from));
    return NULL;
}

static void explain_near_miss(const Trial *trial, Finding *finding, const Fates *fates)
{
    const char *why = NULL;
    EACH (fate, fates)
        EACH (form, &fate->set->forms)
            why = why ? why : near_miss(trial, form->target);
    if (why)
        add_evidence(trial, finding, "why", why);
}

static Fates lost_of(const Trial *trial, const Fates *fates)
{
    Fates lost = {0};
    EACH (fate, fates)
        if (fate->choice.fits != ANSWER_YES)
            PUSH(trial->arena, &lost, *fate);
    return lost;
}

static void report_no_image(const Trial *trial, const Binary *binary, const Fates *fates,
                            Outcome *outcome)
{
    Fates lost = lost_of(trial, fates);
    bool is_all = lost.count == fates->count;
    Finding *finding =
        report(trial, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_FAILS, binary,
               "%s has no code for %s%s%s", subject_of(trial, binary), gpu_arch(trial),
               is_all ? "" : " in ", is_all ? "" : share_of_containers(trial, &lost, fates));
    finding->cause = "";
    finding->fix = rebuild_advice(trial, binary, &lost);
    if (is_all)
        add_evidence(trial, finding, "has", describe_targets(trial, fates));
    else
        add_lost_kernels(trial, finding, binary, &lost);
    explain_near_miss(trial, finding, &lost);
}

static void report_partial(const Trial *trial, const Binary *binary, const Fates *fates,
                           const Fates *lost, Outcome *outcome)
{
    Finding *finding = report(trial, outcome, RULE_KERNELS_MISSING, VERDICT_PARTIAL, binary,
                              "%s has no code for %s in %s", subject_of(trial, binary),
                              gpu_arch(trial), share_of_containers(trial, lost, fates));
    finding->fix = rebuild_advice(trial, binary, lost);
    add_lost_kernels(trial, finding, binary, lost);
    explain_near_miss(trial, finding, lost);
}

// Bytes cannot show that the program avoids these kernels, so they are always listed.
static void report_tolerated(const Trial *trial, const Binary *binary, const Fates *fates,
                             Outcome *outcome)
{
    Fates lost = lost_of(trial, fates);
    if (!lost.count || binary->library.name)
        return;
    Finding *finding = report(trial, outcome, RULE_KERNELS_MISSING, VERDICT_RUNS, binary,
                              "%s has no code for %s in %s, which look meant for other GPUs",
                              subject_of(trial, binary), gpu_arch(trial),
                              share_of_containers(trial, &lost, fates));
    finding->severity = SEVERITY_NOTE;
    EACH (fate, &lost)
        if (!is_plainly_for_other_gpus(fate->set,
                                       is_amd_trial(trial) ? trial->gpu.arch : trial->arch->arch))
            finding->severity = SEVERITY_WARNING;
    finding->fix = "nothing, unless the program calls these kernels on this GPU";
    add_lost_kernels(trial, finding, binary, &lost);
}

static void report_unsure(const Trial *trial, const Binary *binary, const Fates *fates,
                          Outcome *outcome)
{
    Target target = {0};
    EACH (fate, fates)
        if (fate->choice.fits == ANSWER_UNSURE)
            target = fate->choice.form->target;
    const char *doubt =
        is_amd_trial(trial) ? amd_doubt(trial, target)
        : target.kind == CODE_UNKNOWN
            ? "holds a kind of device code that gpuvet does not know"
            : str_format(trial->arena,
                         "relies on %s code, and it is unconfirmed that a driver loads that there",
                         target_name(trial->arena, target));
    Finding *finding =
        report(trial, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, binary,
               "cannot tell for %s: %s %s", gpu_arch(trial), subject_of(trial, binary), doubt);
    finding->cause = "unsure";
    finding->fix =
        str_format(trial->arena, "try it on the GPU, or %s", rebuild_advice(trial, binary, fates));
    add_evidence(trial, finding, "has", describe_targets(trial, fates));
}

// Whether a vendor's library was built when this GPU was known, and so with it in mind.
static bool vendor_knew_gpu(const Trial *trial, const Binary *binary)
{
    return binary->library.name &&
           (is_amd_trial(trial) ||
            version_compare(binary_toolkit(binary), trial->arch->first_toolkit) >= 0);
}

// The gaps that a vendor leaves for a GPU that it knew are meant.
static Coverage coverage_in(const Trial *trial, const Binary *binary, const Fates *fates,
                            Answer least)
{
    Coverage coverage = coverage_of(trial, fates, least, trial->strict && !binary->library.name);
    if (coverage.cover == COVER_PARTIAL && vendor_knew_gpu(trial, binary))
        return (Coverage){.cover = COVER_ENOUGH};
    return coverage;
}

// It does not change the verdict, but compiling a whole library can take many minutes.
static void report_outdated_library(const Trial *trial, const Binary *binary, const Fates *fates,
                                    Outcome *outcome)
{
    EACH (fate, fates)
        if (fate->choice.form && fate->choice.form->target.kind == CODE_CUBIN)
            return;
    if (!fates->count || vendor_knew_gpu(trial, binary))
        return;
    Finding *finding =
        report(trial, outcome, RULE_NEEDS_JIT, VERDICT_RUNS, binary,
               "%s is older than %s, so the driver must compile its PTX, which NVIDIA did not test",
               subject_of(trial, binary), gpu_arch(trial));
    finding->cause = "outdated";
    finding->fix = str_format(trial->arena, "use libraries for CUDA %s or later",
                              version_text(trial->arena, trial->arch->first_toolkit));
}

// True if that settles the matter.
static bool judge_refusal(const Trial *trial, const Binary *binary, Outcome *outcome)
{
    const GpuRefusal *refusal =
        library_refusal(binary->library.name, binary->library.version, trial->gpu.arch);
    if (!refusal)
        return false;
    Finding *finding =
        report(trial, outcome, RULE_LIBRARY_DROPPED_GPU,
               refusal->unconfirmed ? VERDICT_UNKNOWN : VERDICT_FAILS, binary,
               refusal->unconfirmed ? "sources disagree on whether %s supports %s (%s)"
                                    : "%s does not support %s (%s)",
               subject_of(trial, binary), gpu_arch(trial), trial->arch->generation);
    finding->cause = binary->library.name;
    finding->symptom = refusal->symptom;
    finding->fix = refusal->advice;
    return !refusal->unconfirmed;
}

static bool has_kernels(const Trial *trial, const Binary *binary, const Fate *fate)
{
    // Relocatable code with no kernels holds device functions, which others' kernels will call.
    bool awaits_link = binary->kind == BINARY_OBJECT || binary->kind == BINARY_STATIC_LIBRARY;
    if (awaits_link && fate->set->containers.items[0]->relocatable)
        return true;
    return trial->facts->has_kernels(trial->facts->context, binary, fate->set);
}

static bool any_has_kernels(const Trial *trial, const Binary *binary, const Fates *fates,
                            Answer least)
{
    EACH (fate, fates)
        if (fate->choice.fits >= least && has_kernels(trial, binary, fate))
            return true;
    return false;
}

// For NVIDIA's libraries, which have thousands of empty containers, one kernel is proof enough.
static bool verdict_rests_on_kernels(const Trial *trial, const Binary *binary, const Fates *fates)
{
    Coverage coverage = coverage_in(trial, binary, fates, ANSWER_YES);
    return coverage.cover == COVER_ENOUGH
               ? any_has_kernels(trial, binary, fates, ANSWER_YES)
               : any_has_kernels(trial, binary, &coverage.to_blame, ANSWER_NO);
}

// A container with no kernels is never needed. Telling takes a decompression, so it is done only
// where the answer could change the result.
static Fates drop_empty(const Trial *trial, const Binary *binary, Fates fates)
{
    size_t fitting = 0, plain_sailing = 0;
    EACH (fate, &fates) {
        fitting += fate->choice.fits != ANSWER_NO;
        plain_sailing += fate->choice.fits == ANSWER_YES &&
                         (binary->library.name || loads_as_it_is(trial, fate));
    }
    if (plain_sailing == fates.count)
        return fates;
    if (fitting == 0)
        return any_has_kernels(trial, binary, &fates, ANSWER_NO) ? fates : (Fates){0};
    if (binary->library.name && verdict_rests_on_kernels(trial, binary, &fates))
        return fates;
    Fates kept = {0};
    EACH (fate, &fates)
        if (has_kernels(trial, binary, fate))
            PUSH(trial->arena, &kept, *fate);
    return kept;
}

// Device code that no rule can judge must not pass for none.
static void judge_unreadable_code(const Trial *trial, const Binary *binary, Outcome *outcome)
{
    bool only_lto = false;
    EACH (container, &binary->containers)
        only_lto |= container_vendor(container) == VENDOR_NVIDIA;
    if (binary->code_sets.count || binary->library.name || !only_lto)
        return;
    Finding *finding = report(trial, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, binary,
                              "%s holds only LTO-IR, whose targets are chosen when it is linked",
                              subject_of(trial, binary));
    finding->symptom = NULL;
    finding->fix = "check the linked program or library";
}

static Cover judge_coverage(const Trial *trial, const Binary *binary, const Fates *fates,
                            Outcome *outcome)
{
    Coverage coverage = coverage_in(trial, binary, fates, ANSWER_YES);
    if (coverage.cover != COVER_ENOUGH &&
        coverage_in(trial, binary, fates, ANSWER_UNSURE).cover > coverage.cover)
        report_unsure(trial, binary, fates, outcome);
    else if (coverage.cover == COVER_NONE)
        report_no_image(trial, binary, fates, outcome);
    else if (coverage.cover == COVER_PARTIAL)
        report_partial(trial, binary, fates, &coverage.to_blame, outcome);
    else
        report_tolerated(trial, binary, fates, outcome);
    return coverage.cover;
}

bool kernels_decide(const Binary *binary, bool is_entry)
{
    KernelRole role = library_kernel_role(binary->library.name);
    return role == KERNELS_ESSENTIAL || (role == KERNELS_ONE_FEATURE && is_entry);
}

void judge_device_code(const Trial *trial, const Binary *binary, bool driver_starts_it,
                       Outcome *outcome)
{
    if (judge_refusal(trial, binary, outcome))
        return;
    if (!is_amd_trial(trial))
        judge_unreadable_code(trial, binary, outcome);
    Socket socket = socket_of(trial);
    Fates fates = drop_empty(trial, binary, fates_of(trial->arena, &binary->code_sets, socket));
    if (judge_coverage(trial, binary, &fates, outcome) == COVER_NONE)
        return;
    if (is_amd_trial(trial)) {
        judge_amd_rest(trial, binary, &fates, outcome);
        return;
    }
    // NVIDIA documents its libraries for every driver of their CUDA major, although they hold
    // newer PTX and compression: they must avoid that code on the drivers that cannot read it.
    if (binary->library.name) {
        report_outdated_library(trial, binary, &fates, outcome);
        return;
    }
    Outcome chosen = {0};
    judge_chosen_code(trial, binary, &fates, &chosen);
    if (!driver_starts_it)
        chosen.findings.count = 0;
    outcome_absorb(trial->arena, outcome, &chosen);
}
