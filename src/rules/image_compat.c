// Whether an image's cuda-compat driver loads in place of the machine's, and whether it then works.
// Source: cmd/nvidia-cdi-hook/cudacompat of the NVIDIA Container Toolkit, 1.17.8 to 1.20.
#include "rules/rules.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

// What happens if the image's cuda-compat driver loads.
typedef enum {
    COMPAT_WORKS,
    COMPAT_TOO_OLD,
    COMPAT_WRONG_BRANCH,
    COMPAT_WRONG_GPU,
    COMPAT_GPU_UNSURE,
} CompatFit;

static bool lists_branch(const CompatDriver *compat, Version machine)
{
    EACH (branch, &compat->branches)
        if (*branch == machine.part[0])
            return true;
    return false;
}

// Up to 1.19 the Container Toolkit only compares the two branches. From 1.20 it reads libcuda's own
// list of supported branches, if there is one. The answer is unsure where the two methods differ.
static Answer compat_loads(const RuleContext *context, const CompatDriver *compat)
{
    Version machine = driver_number(&context->driver);
    if (!compat->path || !context->machine->driver.cuda.count || !machine.count ||
        context->driver.follows_level)
        return ANSWER_NO;
    int order = version_compare_shared(compat->version, machine);
    if (compat->forced_by || order <= 0)
        return compat->forced_by && order ? ANSWER_YES : ANSWER_NO;
    bool by_branch = compat->version.part[0] > machine.part[0];
    bool by_list = compat->branches.count ? lists_branch(compat, machine) : by_branch;
    return by_branch != by_list ? ANSWER_UNSURE : by_list ? ANSWER_YES : ANSWER_NO;
}

static CompatFit compat_fit(const RuleContext *context, const CompatDriver *compat)
{
    Version machine = driver_number(&context->driver);
    if (version_compare_shared(compat->version, machine) < 0)
        return COMPAT_TOO_OLD;
    if (compat->branches.count && !lists_branch(compat, machine))
        return COMPAT_WRONG_BRANCH;
    Brands brands = brands_of(&context->gpu);
    if (!brands.may_refuse_compat)
        return COMPAT_WORKS;
    return brands.may_take_compat ? COMPAT_GPU_UNSURE : COMPAT_WRONG_GPU;
}

Driver driver_inside(const RuleContext *context, const CompatDriver *compat)
{
    if (compat_loads(context, compat) != ANSWER_YES)
        return context->driver;
    CompatFit fit = compat_fit(context, compat);
    Driver newer = driver_of_version(compat->version);
    newer.jit = context->driver.jit;
    return (fit == COMPAT_WORKS || fit == COMPAT_GPU_UNSURE) && newer.cuda.count ? newer
                                                                                 : context->driver;
}

static const struct {
    Verdict effect;
    const char *why, *symptom;
} outcomes[] = {
#define MISMATCH "\"system has unsupported display driver / cuda driver combination\" (803)"
#define UNSUPPORTED "\"forward compatibility was attempted on non supported HW\" (804)"
    [COMPAT_WORKS] = {VERDICT_RUNS, "and the contents are judged with it", NULL},
    [COMPAT_TOO_OLD] = {VERDICT_FAILS, "which is newer", MISMATCH},
    [COMPAT_WRONG_BRANCH] = {VERDICT_FAILS, "whose branch it does not serve", MISMATCH},
    [COMPAT_WRONG_GPU] = {VERDICT_FAILS, "and refuses GeForce and Titan cards", UNSUPPORTED},
    [COMPAT_GPU_UNSURE] = {VERDICT_UNKNOWN,
                           "and whether it takes this GPU depends on the exact product",
                           UNSUPPORTED},
};

void judge_compat(const RuleContext *context, const CompatDriver *compat, Outcome *outcome)
{
    Arena *arena = context->arena;
    Answer loads = compat_loads(context, compat);
    if (loads == ANSWER_NO)
        return;
    CompatFit fit = compat_fit(context, compat);
    if (loads == ANSWER_UNSURE && fit == COMPAT_WORKS)
        return; // both are of one branch, so either works
    Finding *finding = report(
        context, outcome, RULE_DRIVER_MISMATCH, effect_if_sure(loads, outcomes[fit].effect), NULL,
        "the image's libcuda %s %s in place of driver %s, %s",
        driver_version_text(arena, compat->version), loads == ANSWER_YES ? "loads" : "may load",
        driver_version_text(arena, driver_number(&context->driver)), outcomes[fit].why);
    finding->path = compat->path;
    PUSH(arena, &finding->files, compat->path);
    const char *runtime = loads == ANSWER_YES          ? "the container runtime"
                          : fit == COMPAT_WRONG_BRANCH ? "the NVIDIA Container Toolkit before 1.20"
                                                       : "the NVIDIA Container Toolkit from 1.20";
    add_evidence(context, finding, "put by", compat->forced_by ? compat->forced_by : runtime);
    finding->symptom = outcomes[fit].symptom;
    finding->fix =
        compat->forced_by
            ? fix_advice(arena, "take its folder out of the image's %s", compat->forced_by)
            : fix_advice(arena,
                         "remove cuda-compat from the image, or install a driver at least as new");
    if (fit == COMPAT_WORKS) {
        finding->severity = SEVERITY_NOTE;
        finding->fix = fix_nothing(context->arena, "nothing");
    }
}
