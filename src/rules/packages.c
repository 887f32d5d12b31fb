// The Packages rules that need no loading: shared files, and CPU builds.
#include "base/path.h"
#include "base/text.h"
#include "rules/rules.h"

static Strings owners_of(Arena *arena, const Binary *binary)
{
    Strings names = {0};
    PUSH(arena, &names, binary->package->name);
    EACH (rival, &binary->rivals)
        strings_add_new(arena, &names, (*rival)->name);
    strings_sort(&names);
    return names;
}

// Uninstalling any of the packages deletes the shared files. So the fix removes them all, and then
// reinstalls `wanted`.
static void describe_overlap(const RuleContext *context, Finding *finding, const Binary *binary,
                             const Package *wanted)
{
    Arena *arena = context->arena;
    Strings owners = owners_of(arena, binary);

    finding->cause = str_join(arena, &owners, " ");
    finding->message =
        str_format(arena, "%s both install %s, and the copy there is %s",
                   str_join(arena, &owners, " and "), path_name(binary->name),
                   binary->owner_is_sure
                       ? str_format(arena, "that of %s", package_label(arena, binary->package))
                       : "neither's");
    finding->fix = fix_then(arena, fix_remove(arena, wanted->installer, &owners),
                            fix_reinstall(arena, wanted));
}

// The package to keep: the one that another package pins, or else the one whose copy is there.
static const Package *pinned_owner(const Binary *binary)
{
    EACH (rival, &binary->rivals)
        if ((*rival)->is_pinned && !binary->package->is_pinned)
            return *rival;
    return binary->package;
}

void judge_overlap(const RuleContext *context, const Binary *binary, const Request *request,
                   Outcome *outcome)
{
    if (!binary->rivals.count)
        return;
    bool is_replaced = request && request->package && request->package->build.framework &&
                       request->need == NEED_ESSENTIAL && request->package != binary->package;
    Finding *finding = report(context, outcome, RULE_PACKAGE_OVERLAP,
                              is_replaced ? VERDICT_FAILS : VERDICT_RUNS, binary, "%s", "");
    describe_overlap(context, finding, binary,
                     is_replaced ? request->package : pinned_owner(binary));
}

void blame_overlap(const RuleContext *context, Finding *finding, const LoadFault *fault)
{
    const Binary *overwritten =
        fault->culprit && fault->culprit->binary->rivals.count ? fault->culprit->binary : NULL;
    EACH (edge, &fault->requester->edges)
        if (!fault->culprit && edge->file && edge->file->binary && edge->file->binary->rivals.count)
            overwritten = edge->file->binary;
    if (!overwritten)
        return;
    add_evidence(context, finding, "so", finding->message);
    finding->rule = RULE_PACKAGE_OVERLAP;
    finding->files.items[0] = overwritten->name;
    finding->path = overwritten->path;
    finding->package = overwritten->package;
    describe_overlap(context, finding, overwritten, overwritten->rivals.items[0]);
}

// JAX's GPU build is a set of plug-ins, installed beside jaxlib. Other frameworks' GPU builds
// replace the CPU build.
const Fix *gpu_build_fix(Arena *arena, const Package *package)
{
    const Profile *profile = package_profile(package);
    if (!profile->gpu_build || !package->version)
        return NULL;
    const char *wanted = str_format(arena, "%s==%.*s", profile->gpu_build,
                                    (int)strcspn(package->version, "+"), package->version);
    EACH (glob, &profile->packages)
        if (safe_fnmatch(*glob, package_key(arena, wanted), FNM_EXTMATCH) == 0)
            return fix_replace(arena, package, wanted);
    return fix_install_one(arena, package->installer, wanted);
}

void judge_cpu_framework(const RuleContext *context, const Package *package,
                         bool beside_gpu_package, Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_NO_GPU_CODE,
                              beside_gpu_package ? VERDICT_RUNS : VERDICT_CPU_ONLY, NULL,
                              "%s is a CPU-only build", package_label(context->arena, package));
    finding->package = package;
    const char *advice = package_profile(package)->gpu_advice;
    const Fix *build = gpu_build_fix(context->arena, package);
    // If the GPU build has another name, as onnxruntime-gpu does, the profile's advice only repeats
    // the fix.
    bool is_other_package = build && build->kind == FIX_REPLACE &&
                            !str_equal(package_key(context->arena, build->requirements.items[0]),
                                       package_key(context->arena, package->name));
    if (is_amd_context(context))
        finding->fix = fix_advice(context->arena, "install its ROCm build in its place");
    else if (package->installer == INSTALLER_CONDA || package->installer == INSTALLER_PIXI)
        finding->fix =
            fix_advice(context->arena,
                       "install conda's CUDA build of it, whose build string begins with cuda");
    else if (is_other_package)
        finding->fix = build;
    else if (advice)
        finding->fix = fix_or(context->arena, build, fix_from_text(context->arena, advice));
}
