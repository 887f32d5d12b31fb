#include "rules/compilers.h"

#include "base/path.h"
#include "rules/driver_advice.h"
#include "rules/limits.h"
#include "tables/cuda_releases.h"

typedef struct {
    const RuleContext *context;
    const EntryPoint *entry;
    const ToolUse *use;
    bool sees_the_system; // that will run it, and not only the one that the files are on
    Outcome outcome;
} ToolJudge;

static const char *tool_label(const ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const Compiler *compiler = &judge->use->compiler;
    const char *version = version_text(arena, version_cut(compiler->version, 2));
    return str_format(arena, "%s%s%s", compiler_kind_name(compiler->kind), version ? " " : "",
                      version ? version : "");
}

static Finding *report_tool(ToolJudge *judge, Rule rule, Verdict effect, const char *what)
{
    const RuleContext *context = judge->context;
    const ToolUse *use = judge->use;
    Finding *finding = report(context, &judge->outcome, rule, effect, judge->entry->binary,
                              "%s compiles with %s, %s", subject_of(context, judge->entry->binary),
                              tool_label(judge), what);
    add_evidence(context, finding, "uses",
                 use->variable ? str_format(context->arena, "%s (by %s)",
                                            path_collapse(context->arena, use->path), use->variable)
                               : path_collapse(context->arena, use->path));
    finding->cause = str_format(context->arena, "%s %s", use->path, finding->message);
    return finding;
}

// NULL unless it is a package of its own that nothing holds to a release, as NVRTC's wheel may be.
static const Fix *other_release_fix(const ToolJudge *judge, const char *specifier)
{
    Arena *arena = judge->context->arena;
    const Package *package = judge->use->package;
    if (!package || !package->version || !package_profile(package)->role || package->is_pinned)
        return NULL;
    const char *spec = str_format(arena, "%s%s", package->name, specifier);
    return fix_install_one(arena, package->installer, spec);
}

static void report_absent(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    const ToolRule *rule = &judge->use->rule;
    bool is_known =
        rule->belongs_to == TOOL_OF_ENVIRONMENT || judge->use->variable ||
        (rule->belongs_to == TOOL_OF_SYSTEM ? judge->sees_the_system : context->machine->is_live);
    if (!is_known && (rule->need < NEED_FEATURE || judge->entry->is_dependency))
        return;
    const char *where = judge->use->variable ? str_format(context->arena, "is not where %s says",
                                                          judge->use->variable)
                        : is_known           ? "is absent"
                                             : "that machine must have; it is not here";
    Finding *finding = report(context, &judge->outcome, RULE_COMPILER_MISSING,
                              is_known ? VERDICT_FAILS : VERDICT_RUNS, judge->entry->binary,
                              "%s needs %s, which %s", subject_of(context, judge->entry->binary),
                              rule->name, where);
    finding->severity = is_known ? finding->severity : SEVERITY_NOTE;
    finding->symptom = rule->symptom;
    finding->fix = rule->fix ? fix_from_text(context->arena, rule->fix) : finding->fix;
}

static void judge_builtins(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    if (!use->lacks_builtins)
        return;
    Finding *finding = report_tool(
        judge, RULE_COMPILER_MISSING, VERDICT_FAILS,
        str_format(arena, "which needs %s, and that is absent", use->compiler.builtins));
    finding->symptom = str_format(arena, "\"failed to open %s\"", use->compiler.builtins);
    const Fix *reinstall = fix_reinstall(arena, use->package);
    finding->fix = reinstall
                       ? reinstall
                       : fix_advice(arena, "put the file beside NVRTC, from the same release");
}

// The newest that the compiler knows and the GPU is not older than. 0 if there is none.
static Arch nearest_below(const Compiler *compiler, Arch gpu)
{
    Arch nearest = 0;
    EACH (target, &compiler->targets)
        nearest = target->arch <= gpu ? MAX(nearest, target->arch) : nearest;
    return nearest;
}

static bool serves_gpu(const ToolUse *use, Arch gpu, char suffix)
{
    const Compiler *compiler = &use->compiler;
    EACH (target, &compiler->targets)
        if (arch_canonical(target->arch) == gpu && (!suffix || target->suffix == suffix))
            return true;
    Arch nearest = nearest_below(compiler, gpu);
    if (use->rule.writes != WRITES_CUBIN) // the driver compiles an older GPU's PTX
        return nearest;
    return use->rule.caps_target && nearest == nearest_below(compiler, ARCH_AMD - 1) &&
           arch_major(nearest) == arch_major(gpu);
}

static bool judge_target(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    Arena *arena = context->arena;
    const ToolUse *use = judge->use;
    const ArchInfo *arch = context->arch;
    char suffix = use->rule.a_from_arch && (int)arch->arch >= use->rule.a_from_arch ? 'a' : 0;
    if (!use->compiler.targets.count || serves_gpu(use, arch->arch, suffix))
        return true;
    bool is_dropped = !nearest_below(&use->compiler, arch->arch);
    Finding *finding = report_tool(judge, RULE_COMPILER_LACKS_GPU, VERDICT_FAILS,
                                   str_format(arena, "which %s %s%s",
                                              is_dropped ? "no longer knows" : "does not know",
                                              arch_name(arena, arch->arch), suffix ? "a" : ""));
    finding->no_known_driver_helps = true;
    finding->symptom = str_format(
        arena, "an error from %s about the GPU architecture, at the first compiled kernel",
        compiler_kind_name(use->compiler.kind));
    const char *first = version_text(arena, arch->first_toolkit);
    const Fix *command =
        is_dropped || arch->first_toolkit.part[0] != use->compiler.version.part[0]
            ? NULL
            : other_release_fix(
                  judge, str_format(arena, ">=%s,<%u", first, arch->first_toolkit.part[0] + 1));
    finding->fix =
        command ? command
                : fix_advice(arena, "try %s%s of CUDA %s or %s%s%s",
                             use->package == judge->entry->package ? "a release that brings the "
                                                                   : "the ",
                             compiler_kind_name(use->compiler.kind),
                             is_dropped ? version_text(arena, arch->last_toolkit) : first,
                             is_dropped ? "older" : "later", use->rule.fix ? "; " : "",
                             use->rule.fix ? use->rule.fix : "");
    return false;
}

static void judge_ptx(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    Arena *arena = context->arena;
    Version isa = judge->use->compiler.ptx_isa;
    const CudaRelease *release = isa.count ? cuda_release_for_ptx(isa) : NULL;
    if (!release)
        return;
    const char *form = str_format(arena, "PTX %s", version_text(arena, isa));
    floor_raise(&judge->outcome.min_driver, (Floor){release->driver, judge->use->path, form});
    Answer reads = driver_has_level(context, release->cuda);
    if (reads == ANSWER_YES)
        return;
    Finding *finding = report_tool(judge, RULE_PTX_TOO_NEW, effect_if_sure(reads, VERDICT_FAILS),
                                   str_format(arena, "whose %s %s %s read", form,
                                              driver_label(arena, &context->driver),
                                              reads == ANSWER_NO ? "cannot" : "may not"));
    Version level = context->driver.cuda;
    const Fix *command =
        level.part[0] == judge->use->compiler.version.part[0]
            ? other_release_fix(judge, str_format(arena, "==%u.%u.*", level.part[0], level.part[1]))
            : NULL;
    finding->fix = driver_fix(context, release->driver,
                              command ? command
                                      : fix_advice(arena, "use the %s of CUDA %s",
                                                   compiler_kind_name(judge->use->compiler.kind),
                                                   version_text(arena, level)));
}

// Machine code needs a driver of its compiler's CUDA major.
static void judge_cubin(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    Arena *arena = context->arena;
    Version major = version_cut(judge->use->compiler.version, 1);
    const CudaRelease *release = major.count ? cuda_release_find(major) : NULL;
    if (!release)
        return;
    Version floor = release->lowest_driver;
    floor_raise(&judge->outcome.min_driver, (Floor){floor, judge->use->path, tool_label(judge)});
    if (version_compare_shared(context->driver.version, floor) >= 0)
        return;
    Finding *finding = report_tool(judge, RULE_DRIVER_TOO_OLD, VERDICT_FAILS,
                                   str_format(arena, "whose machine code needs driver %s or later",
                                              driver_version_text(arena, floor)));
    finding->fix = driver_fix(context, floor,
                              fix_advice(arena, "use the %s of CUDA %u",
                                         compiler_kind_name(judge->use->compiler.kind),
                                         context->driver.cuda.part[0]));
}

static void judge_matches(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    Version wanted = use->framework ? use->framework->build.cuda : (Version){0};
    bool by_minor = use->rule.same_minor_from && (int)wanted.part[0] >= use->rule.same_minor_from;
    wanted = version_cut(wanted, by_minor ? 2 : 1);
    if (use->framework && version_compare_shared(use->compiler.version, wanted) != 0) {
        Finding *finding = report_tool(judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS,
                                       str_format(arena, "and %s is built for CUDA %s",
                                                  package_label(arena, use->framework),
                                                  version_text(arena, use->framework->build.cuda)));
        bool names_the_program = use->variable && str_ends(use->variable, "NVCC");
        finding->fix =
            fix_advice(arena, "set %s a toolkit of CUDA %s",
                       names_the_program ? str_format(arena, "%s to the nvcc of", use->variable)
                                         : "CUDA_HOME to",
                       version_text(arena, wanted));
    }
    const HostCompiler *host = &use->host;
    if (host->major <= host->highest_accepted || (host->is_systems && !judge->sees_the_system))
        return;
    Finding *finding =
        report_tool(judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS,
                    str_format(arena, "which accepts %s up to %u, and %s is %u", host->name,
                               host->highest_accepted, host->path, host->major));
    finding->symptom = str_format(arena, "\"unsupported %s version!\"",
                                  str_equal(host->name, "gcc") ? "GNU" : host->name);
    finding->fix = fix_advice(arena, "set CC and CXX to a %s of release %u or older", host->name,
                              host->highest_accepted);
}

static void judge_tool(ToolJudge *judge)
{
    const ToolUse *use = judge->use;
    int arch = (int)judge->context->arch->arch;
    if (arch < use->rule.from_arch || (use->rule.below_arch && arch >= use->rule.below_arch))
        return;
    if (!use->path) {
        report_absent(judge);
        return;
    }
    bool is_another_machines = use->is_systems && use->rule.belongs_to && !judge->sees_the_system;
    if (!use->compiler.kind || is_another_machines)
        return;
    judge_builtins(judge);
    judge_matches(judge);
    if (!judge_target(judge))
        return;
    if (use->rule.writes == WRITES_PTX)
        judge_ptx(judge);
    else if (use->rule.writes == WRITES_CUBIN && use->compiler.kind != COMPILER_NVRTC)
        judge_cubin(judge); // NVRTC is a library that loads, and is judged as one
}

void judge_tools(const RuleContext *context, const Inventory *inventory, const EntryPoint *entry,
                 Outcome *outcome)
{
    for (size_t i = 0; context->arch && i < entry->tools.count; i++) {
        const ToolUse *use = &entry->tools.items[i];
        ToolJudge judge = {context, entry, use,
                           context->machine->is_live || inventory->is_whole_system,
                           .outcome = {{0}}};
        judge_tool(&judge);
        Need need = (Need)use->rule.need;
        EACH (finding, &judge.outcome.findings)
            limit_to_need(context->arena, finding, need,
                          need == NEED_ESSENTIAL ? NULL : use->rule.feature);
        if (need < NEED_FEATURE)
            judge.outcome.min_driver = (Floor){0};
        outcome_absorb(context->arena, outcome, &judge.outcome);
    }
}
