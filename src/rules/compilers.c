// Rules for the compilers that a package or a build calls: ptxas, NVRTC, NVVM, nvJitLink and nvcc.
#include "rules/compilers.h"

#include "base/path.h"
#include "base/python_packaging.h"
#include "model/driver_version.h"
#include "rules/rules.h"
#include "rules/tool_judge.h"
#include "tables/cuda_releases.h"

static Version release_of(const ToolUse *use)
{
    return version_cut(use->compiler.version, 2);
}

static const char *tool_label(Arena *arena, const ToolUse *use)
{
    const char *version = version_text(arena, release_of(use));
    return str_format(arena, "%s%s%s", compiler_kind_name(use->compiler.kind), version ? " " : "",
                      version ? version : "");
}

static const char *user_of_tool(const ToolJudge *judge)
{
    const char *subject = subject_of(judge->context, judge->entry->request->binary);
    return str_equal(subject, judge->use->rule.name) ? "the build" : subject;
}

static const char *place_of(Arena *arena, const ToolUse *use)
{
    const char *path = path_collapse(arena, use->path);
    return use->variable ? str_format(arena, "%s (by %s)", path, use->variable) : path;
}

Finding *report_tool(ToolJudge *judge, Rule rule, Verdict effect, const char *format, ...)
{
    const RuleContext *context = judge->context;
    Text what = {.arena = context->arena};
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&what, format, arguments);
    va_end(arguments);
    Finding *finding = report(context, &judge->outcome, rule, effect, judge->entry->request->binary,
                              "%s compiles with %s, %s", user_of_tool(judge),
                              tool_label(context->arena, judge->use), text_string(&what));
    add_evidence(context, finding, "uses", place_of(context->arena, judge->use));
    finding->cause = str_format(context->arena, "%s %s", judge->use->path, text_string(&what));
    return finding;
}

void report_unread_tool(ToolJudge *judge, const char *path)
{
    Arena *arena = judge->context->arena;
    path = path_collapse(arena, path);
    Finding *finding =
        report(judge->context, &judge->outcome, RULE_COMPILER_UNREAD, VERDICT_UNKNOWN,
               judge->entry->request->binary,
               "%s compiles with %s, which cannot be read or does not show its release",
               user_of_tool(judge), path);
    finding->cause = path;
    finding->is_unread = true;
}

// Whether a tool that is not found here is also absent where the software will run.
static bool absence_is_known(const ToolJudge *judge)
{
    const Inventory *inventory = judge->inventory;
    bool is_installed_here = !inventory->archive_info.kind && !inventory->archive_info.lock;
    bool is_cuda_tool = judge->use->rule.compiler || judge->use->rule.in_toolkit ||
                        str_equal(judge->use->rule.name, "nvcc");
    if (judge->use->variable || (inventory->is_isolated && is_cuda_tool))
        return true;
    switch (judge->use->rule.belongs_to) {
    case TOOL_OF_SYSTEM: // CUDA's tools and libraries are sought here for any machine
        return judge->sees_the_system || (judge->use->rule.in_toolkit && is_installed_here);
    case TOOL_OF_DRIVER:
        return judge->context->machine->is_live;
    default:
        return true;
    }
}

static void report_absent(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    const ToolUse *use = judge->use;
    bool is_known = absence_is_known(judge);
    if (!is_known && (use->rule.need < NEED_FEATURE || judge->entry->request->is_dependency))
        return;
    const char *where = use->variable
                            ? str_format(context->arena, "is not where %s says", use->variable)
                        : is_known ? "is absent"
                                   : "that machine must have; it is not here";
    Finding *finding =
        report(context, &judge->outcome, RULE_COMPILER_MISSING,
               is_known ? VERDICT_FAILS : VERDICT_RUNS, judge->entry->request->binary,
               "%s needs %s, which %s", user_of_tool(judge), use->rule.name, where);
    finding->severity = is_known ? finding->severity : SEVERITY_NOTE;
    finding->symptom = use->rule.symptom;
    finding->cause = str_format(context->arena, "%s %s", use->rule.name, where);
    const Fix *fix = absent_tool_fix(judge);
    finding->fix = fix ? fix : finding->fix;
}

static void judge_builtins(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    if (!use->lacks_builtins)
        return;
    Finding *finding = report_tool(judge, RULE_COMPILER_MISSING, VERDICT_FAILS,
                                   "which needs %s, and that is absent", use->compiler.builtins);
    finding->symptom = str_format(arena, "\"failed to open %s\"", use->compiler.builtins);
    const Fix *reinstall = fix_reinstall(arena, use->package);
    finding->fix = reinstall
                       ? reinstall
                       : fix_advice(arena, "put the file beside NVRTC, from the same release");
}

// The newest arch that the compiler knows, up to the GPU's own. 0 if there is none.
static Arch nearest_below(const Compiler *compiler, Arch gpu)
{
    Arch nearest = 0;
    EACH (target, &compiler->targets)
        nearest = target->arch <= gpu ? MAX(nearest, target->arch) : nearest;
    return nearest;
}

bool compiler_knows(const Compiler *compiler, Arch arch, char suffix)
{
    EACH (target, &compiler->targets)
        if (target->arch == arch && (!suffix || target->suffix == suffix))
            return true;
    return false;
}

static bool serves_gpu(const ToolUse *use, Arch gpu, char suffix)
{
    const Compiler *compiler = &use->compiler;
    if (compiler_knows(compiler, gpu, suffix))
        return true;
    Arch nearest = nearest_below(compiler, gpu);
    if (use->rule.writes != WRITES_CUBIN) // the driver can compile an older GPU's PTX
        return nearest;
    return use->rule.caps_target && nearest == nearest_below(compiler, ARCH_AMD - 1) &&
           arch_major(nearest) == arch_major(gpu);
}

// Whether the compiler knows the GPU. A package gives the compiler the arch that the driver
// reports. For Thor that is 110 from CUDA 13 on, which a compiler that knows Thor only as 101
// refuses.
static bool judge_target(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    Arena *arena = context->arena;
    const ToolUse *use = judge->use;
    const ArchInfo *info = context->arch;
    Arch arch = arch_as_numbered(info->arch, context->driver.cuda);
    char suffix = use->rule.a_from_arch && (int)arch >= use->rule.a_from_arch ? 'a' : 0;
    if (!use->compiler.targets.count || serves_gpu(use, arch, suffix))
        return true;
    bool is_dropped = !nearest_below(&use->compiler, arch);
    Finding *finding = report_tool(judge, RULE_COMPILER_LACKS_GPU, VERDICT_FAILS, "which %s %s%s",
                                   is_dropped ? "no longer knows" : "does not know",
                                   arch_name(arena, arch), suffix ? "a" : "");
    finding->no_known_driver_helps = true;
    finding->symptom = str_format(arena, "an error from %s about the GPU architecture",
                                  compiler_kind_name(use->compiler.kind));
    Version first = arch_as_numbered(arch, info->first_toolkit) == arch ? info->first_toolkit
                                                                        : (Version)V2(13, 0);
    finding->fix = target_fix(judge, is_dropped ? info->last_toolkit : first, is_dropped);
    return false;
}

void judge_ptx(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    Arena *arena = context->arena;
    const ToolUse *use = judge->use;
    const CudaRelease *release =
        use->compiler.ptx_isa.count ? cuda_release_for_ptx(use->compiler.ptx_isa) : NULL;
    if (!release)
        return;
    const char *form = str_format(arena, "PTX %s", version_text(arena, use->compiler.ptx_isa));
    floor_raise(&judge->outcome.min_driver, (Floor){release->driver, use->path, form});
    Answer reads = driver_has_level(context, release->cuda);
    if (reads == ANSWER_YES)
        return;
    Finding *finding = report_tool(
        judge, RULE_PTX_TOO_NEW, effect_if_sure(reads, VERDICT_FAILS), "whose %s %s %s read", form,
        driver_label(arena, &context->driver), reads == ANSWER_NO ? "cannot" : "may not");
    Version level = context->driver.cuda;
    const Fix *fix =
        level.part[0] == use->compiler.version.part[0]
            ? other_release_fix(judge, str_format(arena, "==%u.%u.*", level.part[0], level.part[1]))
            : NULL;
    if (!fix)
        fix = profile_install_fix(context, judge->inventory->installer, &use->rule.install,
                                  (Version){0});
    if (!fix)
        fix = fix_advice(arena, "use the %s of CUDA %s", compiler_kind_name(use->compiler.kind),
                         version_text(arena, level));
    finding->fix = driver_fix(context, release->driver, fix);
}

// Machine code needs a driver of its compiler's CUDA major.
static void judge_cubin(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    Arena *arena = context->arena;
    const ToolUse *use = judge->use;
    Version major = version_cut(use->compiler.version, 1);
    const CudaRelease *release = major.count ? cuda_release_find(major) : NULL;
    if (!release)
        return;
    Version floor = release->lowest_driver;
    floor_raise(&judge->outcome.min_driver, (Floor){floor, use->path, tool_label(arena, use)});
    if (version_compare_shared(context->driver.version, floor) >= 0)
        return;
    Finding *finding = report_tool(judge, RULE_DRIVER_TOO_OLD, VERDICT_FAILS,
                                   "whose machine code needs driver %s or later",
                                   driver_version_text(arena, floor));
    finding->fix = driver_fix(context, floor,
                              fix_advice(arena, "use the %s of CUDA %u",
                                         compiler_kind_name(use->compiler.kind),
                                         context->driver.cuda.part[0]));
}

static void judge_framework_match(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    Version wanted = use->framework ? use->framework->build.cuda : (Version){0};
    bool by_minor = use->rule.same_minor_from && (int)wanted.part[0] >= use->rule.same_minor_from;
    wanted = version_cut(wanted, by_minor ? 2 : 1);
    if (!use->framework || version_compare_shared(use->compiler.version, wanted) == 0)
        return;
    Finding *finding = report_tool(
        judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS, "and %s is built for CUDA %s",
        package_label(arena, use->framework), version_text(arena, use->framework->build.cuda));
    finding->symptom = "\"mismatches the version that was used to compile\"";
    finding->fix = toolkit_fix(judge, version_cut(use->framework->build.cuda, 2), "");
}

// For `check --build` with no CUDA build of the framework installed. The build may fetch its own
// torch from an index, which could be for any CUDA release.
static void judge_framework_of_build(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const char *name = judge->use->rule.matches;
    const Package *framework = judge->use->framework;
    if (!name || (framework && framework->build.cuda.count))
        return;
    Finding *finding =
        framework ? report_tool(judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS,
                                "and %s is not built for CUDA", package_label(arena, framework))
                  : report_tool(judge, RULE_COMPILER_UNREAD, VERDICT_UNKNOWN,
                                "and %s is not installed, so its CUDA release is not known", name);
    finding->symptom = framework ? "\"CUDA_HOME environment variable is not set\"" : NULL;
    finding->fix = framework ? fix_from_text(arena, package_profile(framework)->gpu_advice)
                             : fix_advice(arena, "activate the environment that it is built for");
}

static void judge_accepted_release(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    const char *accepts = use->rule.accepts;
    if (!accepts ||
        python_version_satisfies(version_text(arena, release_of(use)), accepts) != ANSWER_NO)
        return;
    Finding *finding = report_tool(judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS,
                                   "and takes only CUDA %s", accepts);
    finding->symptom = NULL;
    const Package *package = judge->entry->request->package;
    const Fix *other = use->variable && use->rule.belongs_to == TOOL_OF_ENVIRONMENT
                           ? fix_set_variable(arena, use->variable, NULL)
                           : fix_advice(arena, "use the %s of CUDA %s",
                                        compiler_kind_name(use->compiler.kind), accepts);
    finding->fix =
        fix_or(arena, other, package ? fix_move(arena, package, MOVE_NEWER, NULL) : NULL);
}

static void judge_linker(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use, *input = found_tool(&judge->entry->tools, use->rule.links);
    if (!input || version_compare_shared(release_of(use), release_of(input)) >= 0)
        return;
    Finding *finding = report_tool(judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS,
                                   "which is older than the %s whose output it must link",
                                   tool_label(arena, input));
    add_evidence(judge->context, finding, "links", place_of(arena, input));
    finding->symptom =
        "\"ERROR_INTERNAL\" or \"Unsupported .version\", at the first compiled kernel";
    finding->fix = fix_or(arena, wheel_fix(judge, use->rule.wheel, release_of(input)),
                          fix_advice(arena, "take both from one CUDA release"));
}

// Warns of headers from a newer CUDA major than their compiler. It is no error, since NVRTC 12.8
// compiles CUDA 13's cuda_fp16.h, though not its cuda_fp8.h. Older headers always compile.
static void judge_header(ToolJudge *judge)
{
    const RuleContext *context = judge->context;
    const ToolUse *use = judge->use, *reader = found_tool(&judge->entry->tools, use->rule.read_by);
    if (!reader || !reader->compiler.version.count ||
        use->header_release.part[0] <= reader->compiler.version.part[0])
        return;
    Finding *finding =
        report(context, &judge->outcome, RULE_COMPILER_MISMATCH, VERDICT_RUNS,
               judge->entry->request->binary,
               "%s compiles with %s and the headers of CUDA %s, some of which it cannot read",
               user_of_tool(judge), tool_label(context->arena, reader),
               version_text(context->arena, use->header_release));
    add_evidence(context, finding, "includes", place_of(context->arena, use));
    finding->symptom = "\"this declaration has no storage class\", in cuda_fp8.h";
    finding->fix = fix_or(context->arena, wheel_fix(judge, use->rule.wheel, release_of(reader)),
                          fix_from_text(context->arena, use->rule.fix));
}

// Whether a linker takes this tool's output, in which case the driver never sees its PTX.
static bool is_linked(const ToolJudge *judge)
{
    EACH (other, &judge->entry->tools)
        if (other->path && str_equal(other->rule.links, judge->use->rule.name))
            return true;
    return false;
}

// Whether the tool belongs to this system while another machine is being judged, so that it proves
// nothing. A needed tool still counts if a variable names it, since a job takes its variables
// along, or if it is part of the toolkit.
static bool says_nothing_of_judged_machine(const ToolJudge *judge)
{
    const ToolUse *use = judge->use;
    bool goes_along = use->variable || use->rule.in_toolkit;
    return use->belongs_to_system && use->rule.belongs_to != TOOL_OF_ENVIRONMENT &&
           !judge->sees_the_system && (!goes_along || use->rule.need < NEED_FEATURE);
}

static void judge_tool(ToolJudge *judge)
{
    const ToolUse *use = judge->use;
    if (!use->path) {
        report_absent(judge);
        return;
    }
    if (says_nothing_of_judged_machine(judge))
        return;
    if (use->is_unread)
        report_unread_tool(judge, use->path);
    judge_header(judge);
    if (!use->compiler.kind)
        return;
    judge_builtins(judge);
    judge_framework_match(judge);
    if (judge->inventory->is_build)
        judge_framework_of_build(judge);
    judge_accepted_release(judge);
    judge_linker(judge);
    if (use->nvcc)
        judge_nvcc_parts(judge);
    bool has_list = use->targets && use->targets->text;
    if ((!has_list && !judge_target(judge)) || (use->targets && !judge_target_list(judge)))
        return;
    if (use->rule.writes == WRITES_PTX && !is_linked(judge))
        judge_ptx(judge);
    else if (use->rule.writes == WRITES_CUBIN && use->compiler.kind != COMPILER_NVRTC)
        judge_cubin(judge); // NVRTC is judged as a loaded library instead
}

static ToolJudge judge_of(const RuleContext *context, const Inventory *inventory,
                          const EntryPoint *entry, const ToolUse *use)
{
    return (ToolJudge){context,
                       inventory,
                       entry,
                       use,
                       context->machine->is_live || inventory->is_whole_system,
                       .outcome = {{0}}};
}

bool uses_tool_there(const RuleContext *context, const Inventory *inventory,
                     const EntryPoint *entry, const char *name)
{
    ToolJudge judge = judge_of(context, inventory, entry, found_tool(&entry->tools, name));
    return judge.use && !says_nothing_of_judged_machine(&judge);
}

void judge_tools(const RuleContext *context, const Inventory *inventory, const EntryPoint *entry,
                 Outcome *outcome)
{
    EACH (use, &entry->tools) {
        if (!context->arch ||
            !arch_is_within(context->arch->arch, use->rule.from_arch, use->rule.below_arch))
            continue;
        ToolJudge judge = judge_of(context, inventory, entry, use);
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
