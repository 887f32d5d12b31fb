// Judges a package that was not read by what its publisher declares.
#include "rules/driver.h"
#include "rules/fit.h"
#include "rules/rules.h"
#include "tables/libraries.h"

const char *declared_build_text(Arena *arena, const DeclaredBuild *build)
{
    const char *maker = !build->vendor                ? "no GPU"
                        : build->vendor == VENDOR_AMD ? "ROCm"
                        : build->cuda.count
                            ? str_format(arena, "CUDA %s", version_text(arena, build->cuda))
                            : "CUDA";
    return build->targets.count
               ? str_format(arena, "%s, %s", maker, targets_text(arena, &build->targets))
               : maker;
}

static Answer list_fits(const RuleContext *context, const DeclaredBuild *build)
{
    Answer fits = ANSWER_NO;
    EACH (target, &build->targets) {
        fits = answer_or(fits, is_amd_context(context)
                                   ? amd_processor_fits(*target, gpu_target_of(context).amd.arch)
                                   : target_fits(*target, build->cuda, gpu_target_of(context)));
    }
    bool may_jit = build->may_have_ptx &&
                   context->gpu.arch > build->targets.items[build->targets.count - 1].arch;
    return answer_or(fits, may_jit ? ANSWER_UNSURE : ANSWER_NO);
}

static void report_no_code(const RuleContext *context, const DeclaredBuild *build,
                           const Package *package, bool is_sure, Outcome *outcome)
{
    Arena *arena = context->arena;
    Finding *finding =
        report(context, outcome, RULE_NO_KERNEL_IMAGE, is_sure ? VERDICT_FAILS : VERDICT_UNKNOWN,
               NULL, "%s %s code for %s", package_label(arena, package),
               is_sure ? "has no" : "probably has no", arch_name(arena, context->gpu.arch));
    finding->fix = fix_move(arena, package, MOVE_EITHER_WAY, NULL);
    add_evidence(context, finding, build->is_inferred ? "inferred" : "declared",
                 declared_build_text(arena, build));
}

// Whether the package's CUDA release is too old to compile for the GPU, as 11.8 is for an RTX 5090.
// Its PTX may still run. NVIDIA's own packages are exempt, since the runtime has no kernels.
static bool predates_gpu(const RuleContext *context, const DeclaredBuild *build,
                         const Package *package)
{
    const ArchInfo *family = context->arch ? arch_info(context->gpu.arch / 10 * 10) : NULL;
    return family && build->cuda.count && !str_starts(package->name, "nvidia-") &&
           version_compare_shared(build->cuda, family->first_toolkit) < 0;
}

static void judge_code(const RuleContext *context, const DeclaredBuild *build,
                       const Package *package, Outcome *outcome)
{
    const ArchInfo *arch = context->arch;
    bool toolkit_dropped_gpu = arch && arch->last_toolkit.count && build->cuda.count &&
                               version_compare_shared(build->cuda, arch->last_toolkit) > 0;
    Answer fits = build->targets.count ? list_fits(context, build) : ANSWER_UNSURE;
    // A declared list of targets overrides the toolkit's range: a cubin for a lower minor can run
    // on a GPU that the toolkit has dropped.
    if (fits == ANSWER_NO || (toolkit_dropped_gpu && !build->targets.count))
        report_no_code(context, build, package, toolkit_dropped_gpu || !build->is_inferred,
                       outcome);
    else if (!build->targets.count && predates_gpu(context, build, package))
        report_no_code(context, build, package, false, outcome);
}

static void judge_library(const RuleContext *context, const DeclaredBuild *build,
                          const Package *package, Outcome *outcome)
{
    Arena *arena = context->arena;
    const GpuRefusal *refusal =
        library_refusal(build->library, version_scan(package->version, NULL), context->gpu.arch,
                        context->gpu.product);
    if (!refusal)
        return;
    Finding *finding =
        report(context, outcome, RULE_LIBRARY_DROPPED_GPU,
               refusal->unconfirmed ? VERDICT_UNKNOWN : VERDICT_FAILS, NULL, "%s %s support %s",
               package_label(arena, package), refusal->unconfirmed ? "may not" : "does not",
               arch_name(arena, context->gpu.arch));
    finding->symptom = refusal->symptom;
    finding->fix = fix_from_text(arena, refusal->advice);
}

static void report_other_vendor_build(const RuleContext *context, const Package *package,
                                      Outcome *outcome)
{
    bool on_amd = is_amd_context(context);
    Finding *finding = report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_FAILS, NULL, "%s %s",
                              package_label(context->arena, package),
                              on_amd ? "is built for CUDA, which runs only on NVIDIA's GPUs"
                                     : "is built for ROCm, which runs only on AMD's GPUs");
    finding->is_about_vendor = true;
    finding->symptom = NULL;
    finding->fix = fix_advice(context->arena, "install its %s build", on_amd ? "ROCm" : "CUDA");
}

static void judge_gpu_build(const RuleContext *context, const DeclaredBuild *build,
                            const Package *package, Outcome *outcome)
{
    if (build->vendor != gpu_vendor(&context->gpu)) {
        report_other_vendor_build(context, package, outcome);
        return;
    }
    if (build->library && package->version)
        judge_library(context, build, package, outcome);
    else if (context->arch || is_amd_context(context))
        judge_code(context, build, package, outcome);
    if (build->cuda.count)
        judge_declared_cuda(context, package, build->cuda, outcome);
}

static const Package *package_of(Arena *arena, const Inventory *inventory,
                                 const LockedPackage *locked)
{
    EACH (package, &inventory->packages)
        if (str_equal(package_key(arena, (*package)->name), locked->name))
            return *package;
    return arena_copy(arena,
                      &(Package){locked->name, locked->version,
                                 locked->is_conda ? INSTALLER_CONDA : INSTALLER_PIP},
                      sizeof(Package));
}

void judge_declared_builds(const RuleContext *context, const Inventory *inventory, Outcome *outcome)
{
    const LockInfo *lock = inventory->archive_info.lock;
    bool others_may_use_gpu = inventory_uses_gpu(inventory);
    EACH (item, &lock->unknown) {
        const DeclaredBuild *build = (*item)->declared;
        others_may_use_gpu |= !build || build->vendor;
        if (!build || !build->vendor || !context->gpu.arch)
            continue;
        const Package *package = package_of(context->arena, inventory, *item);
        size_t first = outcome->findings.count;
        judge_gpu_build(context, build, package, outcome);
        for (size_t i = first; i < outcome->findings.count; i++)
            outcome->findings.items[i].package = package;
    }
    EACH (locked, &lock->packages)
        if (locked->declared && !locked->declared->vendor && !locked->facts)
            judge_cpu_framework(context, package_of(context->arena, inventory, locked),
                                others_may_use_gpu, outcome);
}
