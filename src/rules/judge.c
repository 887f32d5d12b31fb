#include "rules/judge.h"

#include "rules/amd_code.h"
#include "rules/compilers.h"
#include "rules/driver.h"
#include "rules/lock.h"
#include "rules/rules.h"
#include "rules/vendor.h"
#include "tables/cuda_releases.h"

static Driver driver_for(const Machine *machine, const Gpu *gpu)
{
    if (gpu_vendor(gpu) == VENDOR_AMD)
        return (Driver){0};
    unsigned first = first_sure_branch(gpu);
    Version version = machine->driver.version;
    if (machine->driver_is_minimum && version.count && version.part[0] < first)
        return driver_of_version((Version)V1(first));
    return machine->driver;
}

static Driver newest_driver_for(const ArchInfo *arch)
{
    if (arch && arch->last_branch)
        return driver_of_version((Version)V1(arch->last_branch));
    Driver newest = driver_of_cuda(cuda_release_newest()->cuda);
    newest.cuda_is_floor = true;
    return newest;
}

// Names a package, such as Numba, that could use a GPU if it had its CUDA compiler.
static void add_absent_compiler(const RuleContext *context, const Inventory *inventory,
                                Finding *finding)
{
    Arena *arena = context->arena;
    EACH (package, &inventory->packages) {
        const ToolRule *rule = optional_compiler_of(*package);
        if (!rule || !context->arch)
            continue;
        finding->message = str_format(arena, "%s; %s could, but finds no %s", finding->message,
                                      package_label(arena, *package), rule->name);
        const Fix *install =
            profile_install_fix(context, inventory->installer, &rule->install, (Version){0});
        finding->fix = fix_or(arena, install, finding->fix);
        return;
    }
}

static void report_cpu_only(const RuleContext *context, const Inventory *inventory,
                            Outcome *outcome)
{
    const Binary *file = inventory->is_folder ? NULL : inventory->binaries.items[0];
    if (inventory->asked_for.count) {
        report(context, outcome, RULE_NO_GPU_CODE, VERDICT_CPU_ONLY, file,
               "%s cannot use CUDA or ROCm",
               str_join(context->arena, &inventory->asked_for, " and "));
        return;
    }
    Finding *finding =
        report(context, outcome, RULE_NO_GPU_CODE, VERDICT_CPU_ONLY, file,
               inventory->is_environment ? "no package in %s can use CUDA or ROCm"
                                         : "%s holds no GPU code, and uses no GPU library",
               inventory->input);
    add_absent_compiler(context, inventory, finding);
}

static void report_other_api(const RuleContext *context, const Inventory *inventory,
                             Outcome *outcome)
{
    const OtherGpuApi *api = &inventory->other_api;
    Finding *finding =
        report(context, outcome, RULE_NO_GPU_CODE, VERDICT_UNKNOWN, NULL,
               "%s has no CUDA or ROCm code; %s uses %s, which gpuvet does not judge",
               api->package ? package_label(context->arena, api->package) : inventory->input,
               api->place, api->title);
    finding->package = api->package;
    finding->symptom = NULL;
    finding->fix = NULL;
    finding->is_unread = true;
}

static void report_not_built(const RuleContext *context, const Inventory *inventory,
                             Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_NOT_BUILT, VERDICT_UNKNOWN, NULL,
                              "%s has CUDA source, such as %s, and is not built yet",
                              inventory->input, inventory->cuda_source);
    finding->symptom = NULL;
    finding->is_unread = true;
}

static void report_new_gpu(const RuleContext *context, Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_NO_KERNEL_IMAGE, VERDICT_UNKNOWN, NULL,
                              "%s is newer than gpuvet's tables, so neither its driver nor the "
                              "code that it accepts is known",
                              gpu_label(context->arena, &context->gpu));
    finding->symptom = NULL;
    finding->fix =
        fix_advice(context->arena,
                   "update gpuvet; `gpuvet inspect` shows the targets, and a later GPU usually "
                   "needs its own, or plain PTX");
}

// Whether a file that fails to load may be the one that would have used the GPU.
static bool may_hide_gpu_use(const Inventory *inventory)
{
    EACH (entry, &inventory->entry_points) {
        if (entry->conflicts.count)
            return true;
        EACH (fault, &entry->faults)
            if ((*fault)->kind <= FAULT_SYMBOL)
                return true;
    }
    return false;
}

static bool has_doubt(const Findings *findings)
{
    EACH (finding, findings)
        if (finding->effect != VERDICT_RUNS)
            return true;
    return false;
}

// Judges the machine itself. Its faults lower the verdict of every package.
static void judge_machine(const RuleContext *context, const Inventory *inventory, Outcome *outcome,
                          PackageVerdicts *packages)
{
    Outcome machine = {0};
    if (is_amd_context(context) && inventory_vendors(inventory) & VENDOR_AMD)
        judge_override(context, &machine);
    else if (context->arch && inventory_uses_gpu(inventory))
        judge_gpu_support(context, &machine);
    else if (context->gpu.arch && !is_amd_context(context) && inventory_uses_gpu(inventory))
        report_new_gpu(context, &machine);
    judge_machine_state(context, context->machine, inventory, &machine);
    Verdict shared = apply_waivers(context->waivers, &machine.findings);
    EACH (item, packages)
        item->verdict = MAX(item->verdict, shared);
    outcome_absorb(context->arena, outcome, &machine);
}

// If permissions hide a file or folder, no package is known to run, since any may need that file.
static void doubt_packages(const Inventory *inventory, const PackageVerdicts *packages)
{
    bool has_denied_file = false;
    EACH (file, &inventory->unread)
        has_denied_file |=
            !file->is_unused && !file->is_dangling_link && file->error->code == ERROR_UNREADABLE;
    EACH (item, packages)
        item->verdict = MAX(item->verdict, has_denied_file ? VERDICT_UNKNOWN : VERDICT_RUNS);
}

static Outcome apply_rules(const RuleContext *context, const Inventory *inventory,
                           PackageVerdicts *packages)
{
    Outcome outcome = {0};
    bool uses_gpu = inventory_uses_gpu(inventory);
    judge_unread_files(context, inventory, &outcome);
    if (uses_gpu || may_hide_gpu_use(inventory))
        judge_entry_points(context, inventory, &outcome, packages);
    judge_imports(context, inventory, &outcome, packages);
    doubt_packages(inventory, packages);
    if (inventory->cuda_source)
        report_not_built(context, inventory, &outcome);
    if (!uses_gpu && inventory->other_api.title)
        report_other_api(context, inventory, &outcome);
    if (!uses_gpu && !inventory->cpu_builds.count && !has_doubt(&outcome.findings))
        report_cpu_only(context, inventory, &outcome);
    judge_machine(context, inventory, &outcome, packages);
    EACH (package, &inventory->cpu_builds) {
        // jaxlib is CPU-only without a plug-in, but an unread jax-* package may be that plug-in.
        if (str_equal((*package)->name, "jaxlib") && has_unread_gpu_package(inventory, "jax-"))
            continue;
        judge_cpu_framework(context, *package, uses_gpu || has_unread_gpu_package(inventory, ""),
                            &outcome);
        PUSH(context->arena, packages, {*package, VERDICT_CPU_ONLY});
    }
    return outcome;
}

static bool some_driver_would_do(const RuleContext *context, const Outcome *outcome)
{
    EACH (finding, &outcome->findings)
        if (finding->no_known_driver_helps && !finding->ignored)
            return false;
    unsigned last = context->arch ? context->arch->last_branch : 0;
    return !last || outcome->min_driver.version.part[0] <= last;
}

static Judgement judge_as_unread(const RuleContext *context, Judgement judgement)
{
    Outcome outcome = {0};
    judge_unread_files(context, judgement.inventory, &outcome);
    judgement.findings = outcome.findings;
    judgement.verdict = VERDICT_UNKNOWN;
    return judgement;
}

Judgement judge(Arena *arena, const Policy *policy, const Inventory *inventory,
                const Machine *machine, const Gpu *gpu)
{
    Judgement judgement = {
        inventory, machine, *gpu, driver_for(machine, gpu), .verdict = VERDICT_RUNS, .place = gpu};
    RuleContext context = {arena,
                           policy->facts,
                           policy->strict,
                           policy->brief,
                           *gpu,
                           arch_info(gpu->arch),
                           judgement.driver,
                           machine,
                           &policy->waivers};
    context.is_installed =
        inventory->archive_info.lock || inventory->is_whole_system ||
        (inventory->is_environment &&
         (!inventory->archive_info.kind || inventory->archive_info.kind == ARCHIVE_KIND_SQUASHFS));
    if (!context.driver.cuda.count)
        context.driver = newest_driver_for(context.arch);
    context.driver.jit = machine->driver.jit;
    if (inventory->failure)
        return judge_as_unread(&context, judgement);
    RuleContext inside = context_inside(&context, inventory);
    judgement.gpu = inside.gpu;
    Outcome outcome = apply_rules(&inside, inventory, &judgement.packages);
    judge_archive_info(&context, inventory, &outcome);
    judge_windows_files(&context, inventory, &outcome);
    judge_image(&context, policy->runtime, inventory, &outcome, &judgement.packages);
    judgement.verdict = apply_waivers(&policy->waivers, &outcome.findings);
    add_unread_verdicts(arena, inventory, &outcome.findings, &judgement.packages);
    if (judge_waived_damage(&context, inventory, &outcome))
        judgement.verdict = MAX(judgement.verdict, VERDICT_UNKNOWN);
    if (some_driver_would_do(&context, &outcome))
        judgement.min_driver = outcome.min_driver;
    judgement.findings = merge_by_cause(arena, &outcome.findings);
    if (machine->driver.jit != JIT_AS_NEEDED && !is_amd_context(&context)) {
        Machine unset = *machine;
        unset.driver.jit = JIT_AS_NEEDED;
        Judgement usual = judge(arena, policy, inventory, &unset, gpu);
        blame_jit_setting(arena, &judgement, &usual);
    }
    return judgement;
}

void judge_on_machine(Arena *arena, const Policy *policy, const Inventory *inventory,
                      const Machine *machine, Judgements *judgements)
{
    size_t first = judgements->count;
    machine = machine_for_input(arena, machine, inventory);
    EACH (gpu, &machine->gpus)
        PUSH(arena, judgements, judge(arena, policy, inventory, machine, gpu));
    keep_better_vendor(judgements, first);
}
