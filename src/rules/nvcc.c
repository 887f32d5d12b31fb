// Rules on what nvcc calls and includes, and on the targets that a build gives it.
#include "base/path.h"
#include "rules/fit.h"
#include "rules/tool_judge.h"
#include "tables/tables.h"

static const char *release_text(Arena *arena, Version version)
{
    return version_text(arena, version_cut(version, 2));
}

static const char *host_variable_of(const ToolUse *use)
{
    return use->rule.host_variable ? use->rule.host_variable : "CC";
}

// The fix that makes `path` the host compiler, through a variable that overrides the present
// choice.
static const Fix *use_host_fix(const ToolJudge *judge, const char *path)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    const char *chosen_by = use->nvcc->host.variable ? use->nvcc->host.variable : "";
    const char *own = host_variable_of(use);
    bool is_outranked =
        str_equal(chosen_by, "NVCC_APPEND_FLAGS") || str_equal(chosen_by, "CUDAFLAGS");
    // Set CXX too: torch compiles an extension's C++ files with it, and both compilers must use one
    // C++ library.
    if (str_equal(own, "CC") && !is_outranked)
        return fix_then(arena, fix_set_variable(arena, "CC", path),
                        fix_set_variable(arena, "CXX", path));
    if (*own && str_equal(chosen_by, own))
        return fix_set_variable(arena, own, path);
    if (!str_ends(chosen_by, "FLAGS") && nvcc_reads_ccbin_variable(use->compiler.version))
        return fix_set_variable(arena, "NVCC_CCBIN", path);
    const char *before = use->nvcc->appended_flags;
    return fix_set_variable(arena, "NVCC_APPEND_FLAGS",
                            str_format(arena, "%s%s-ccbin=%s", before, *before ? " " : "", path));
}

static const Fix *host_fix(const ToolJudge *judge, HostFault fault)
{
    Arena *arena = judge->context->arena;
    const NvccParts *nvcc = judge->use->nvcc;
    if (nvcc->better_host.path)
        return use_host_fix(judge, nvcc->better_host.path);
    if (fault == HOST_LIBC_CLASHES)
        return fix_advice(arena, "use CUDA 13.2 or later, or conda-forge's gxx_linux-64, which "
                                 "brings an older C library");
    unsigned major = fault == HOST_LACKS_CXX ? nvcc->host.major : nvcc->highest_gcc;
    if (judge->inventory->installer >= INSTALLER_CONDA && major)
        return fix_with_remark(arena,
                               fix_install_one(arena, judge->inventory->installer,
                                               str_format(arena, "gxx_linux-64=%u", major)),
                               "then activate the environment again");
    if (!major || (fault == HOST_ABSENT && !nvcc->host.variable))
        return fix_system_package(arena, "g++", "g++");
    const char *name = str_format(arena, "g++-%u", major);
    const Fix *install = fix_system_package(arena, str_format(arena, "g++ %u", major), name);
    return fault == HOST_LACKS_CXX
               ? install
               : fix_then(arena, install, use_host_fix(judge, path_join(arena, "/usr/bin", name)));
}

static Finding *report_host(ToolJudge *judge, HostFault fault)
{
    Arena *arena = judge->context->arena;
    const NvccParts *nvcc = judge->use->nvcc;
    const HostCompiler *host = &nvcc->host;
    const char *message, *symptom;
    switch (fault) {
    case HOST_ABSENT:
        message = host->variable ? str_format(arena, "whose host compiler is not where %s says",
                                              host->variable)
                                 : "which needs gcc on PATH, and that is absent";
        symptom = "\"Failed to preprocess host compiler properties\"";
        break;
    case HOST_LACKS_CXX:
        message =
            str_format(arena, "and its host compiler, gcc %u, lacks its C++ part", host->major);
        symptom = "\"cannot execute 'cc1plus'\"";
        break;
    case HOST_TOO_NEW:
        message = str_format(arena, "which accepts %s up to %u, and its host compiler is %s %u",
                             host->name, highest_accepted(nvcc, host), host->name, host->major);
        symptom = str_format(arena, "\"unsupported %s version!\"",
                             str_equal(host->name, "gcc") ? "GNU" : host->name);
        break;
    case HOST_TOO_OLD:
        message = str_format(arena, "and needs gcc %u or later, but its host compiler is gcc %u",
                             nvcc->lowest_gcc, host->major);
        symptom = "an error about the C++ standard";
        break;
    default:
        message = str_format(arena, "whose headers declare %s otherwise than the C library does",
                             host->clashing_function);
        symptom = "\"exception specification is incompatible with that of previous function\"";
    }
    bool is_absent = fault == HOST_ABSENT || fault == HOST_LACKS_CXX;
    Finding *finding =
        report_tool(judge, is_absent ? RULE_COMPILER_MISSING : RULE_COMPILER_MISMATCH,
                    VERDICT_FAILS, "%s", message);
    finding->symptom = symptom;
    return finding;
}

static void judge_host(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const HostCompiler *host = &judge->use->nvcc->host;
    HostFault fault = host_compiler_fault(judge->use->nvcc, host);
    bool says_nothing_of_judged_machine =
        !host->variable && (host->belongs_to_system || !host->path) && !judge->sees_the_system;
    if (fault == HOST_SUITS || says_nothing_of_judged_machine)
        return;
    if (fault == HOST_UNREAD) {
        report_unread_tool(judge, host->path);
        return;
    }
    Finding *finding = report_host(judge, fault);
    const char *path = host->path ? path_collapse(arena, host->path) : NULL;
    if (path)
        add_evidence(judge->context, finding, "calls",
                     host->variable ? str_format(arena, "%s (by %s)", path, host->variable) : path);
    if (fault == HOST_LIBC_CLASHES)
        add_evidence(judge->context, finding, "against", host->math_header);
    finding->fix = host_fix(judge, fault);
}

// The fix for one part of a toolkit. From CUDA 13 a toolkit may be a set of wheels, whose releases
// can differ, and then only that part's wheel is installed.
static const Fix *part_fix(const ToolJudge *judge, const char *wheel)
{
    Arena *arena = judge->context->arena;
    Version release = judge->use->compiler.version;
    const Fix *fix =
        strstr(judge->use->path, "/nvidia/cu") ? wheel_fix(judge, wheel, release) : NULL;
    return fix ? fix
               : fix_advice(arena,
                            "install the whole CUDA %s toolkit, and call nvcc in its own "
                            "folder, not through a link",
                            release_text(arena, release));
}

static void report_absent_part(ToolJudge *judge, const char *name, const char *wheel)
{
    Finding *finding = report_tool(judge, RULE_COMPILER_MISSING, VERDICT_FAILS,
                                   "which needs %s, and does not find it", name);
    finding->symptom = str_format(judge->context->arena, "an error that names %s", name);
    finding->fix = part_fix(judge, wheel);
}

static void judge_assembler(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const NvccParts *nvcc = judge->use->nvcc;
    if (version_compare_shared(version_cut(nvcc->ptxas.version, 2), nvcc->cicc.version) >= 0)
        return;
    Finding *finding = report_tool(
        judge, RULE_COMPILER_MISMATCH, VERDICT_FAILS,
        "whose ptxas %s is older than the NVVM %s whose output it must read",
        release_text(arena, nvcc->ptxas.version), release_text(arena, nvcc->cicc.version));
    add_evidence(judge->context, finding, "calls", path_collapse(arena, nvcc->cicc.path));
    finding->symptom = "\"Unsupported .version\"";
    finding->fix = fix_then(arena, part_fix(judge, "nvvm"),
                            strstr(judge->use->path, "/nvidia/cu")
                                ? wheel_fix(judge, "cuda-crt", judge->use->compiler.version)
                                : NULL);
}

// Headers of another release are only a warning, since plain kernels often compile with them. CUB
// and Thrust may refuse them, though.
static void judge_headers(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const NvccParts *nvcc = judge->use->nvcc;
    if (version_compare_shared(nvcc->headers.version, judge->use->compiler.version) == 0)
        return;
    bool refuse = nvcc->headers_check_release;
    Finding *finding =
        report_tool(judge, RULE_COMPILER_MISMATCH, refuse ? VERDICT_PARTIAL : VERDICT_RUNS,
                    "and the headers of CUDA %s%s", release_text(arena, nvcc->headers.version),
                    refuse ? ", in which CUB and Thrust refuse another release's compiler" : "");
    add_evidence(judge->context, finding, "includes", path_collapse(arena, nvcc->headers.path));
    finding->symptom =
        refuse ? "\"CUDA compiler and CUDA toolkit headers are incompatible\"" : NULL;
    finding->fix = part_fix(judge, "cuda-runtime");
}

// Reports a target in a build script that nvcc does not know, and would stop at. A target under a
// condition counts only if nvcc has dropped it: scripts test nvcc's release before they add a new
// target, but seldom before an old one.
static void judge_named_targets(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const Compiler *compiler = &judge->use->compiler;
    if (!judge->use->targets || !compiler->targets.count)
        return;
    const NamedTarget *worst = NULL;
    EACH (named, &judge->use->targets->named) {
        bool is_dropped = true;
        EACH (known, &compiler->targets)
            is_dropped &= named->target.arch < known->arch;
        if (!compiler_knows(compiler, named->target.arch, named->target.suffix) &&
            (named->is_sure || is_dropped) && (!worst || named->is_sure > worst->is_sure))
            worst = named;
    }
    if (!worst)
        return;
    const char *name = target_name(arena, worst->target);
    Finding *finding =
        report_tool(judge, RULE_COMPILER_LACKS_GPU, worst->is_sure ? VERDICT_FAILS : VERDICT_RUNS,
                    "and %s %s for %s, which that nvcc does not know", worst->where,
                    worst->is_sure ? "asks" : "may ask", name);
    finding->symptom = "\"Unsupported gpu architecture\"";
    finding->fix = fix_advice(arena, "take %s out of %s, or use a CUDA toolkit that knows it", name,
                              worst->where);
    finding->no_known_driver_helps = true;
}

void judge_nvcc_parts(ToolJudge *judge)
{
    const NvccParts *nvcc = judge->use->nvcc;
    if (nvcc->unread) // the unread file may say where the parts are
        report_unread_tool(judge, nvcc->unread);
    else if (nvcc->absent)
        report_absent_part(judge, nvcc->absent,
                           str_equal(nvcc->absent, "cicc")    ? "nvvm"
                           : str_starts(nvcc->absent, "crt/") ? "cuda-crt"
                           : str_ends(nvcc->absent, ".h")     ? "cuda-runtime"
                                                              : "cuda-nvcc");
    else if (judge->use->rule.links_runtime && !nvcc->has_static_runtime)
        report_absent_part(judge, "libcudart_static.a", "cuda-runtime");
    judge_assembler(judge);
    judge_headers(judge);
    judge_host(judge);
    judge_named_targets(judge);
}

static bool build_takes(const ToolUse *use, Target target)
{
    bool is_known = !use->targets->known.count;
    EACH (known, &use->targets->known)
        is_known |= known->arch == target.arch && known->suffix == target.suffix;
    return is_known && compiler_knows(&use->compiler, target.arch, target.suffix);
}

// "8.0;9.0a;12.0+PTX" for torch, and "80-real;90a-real;120" for CMake.
static const char *list_text(Arena *arena, const char *variable, const Targets *targets)
{
    Strings items = {0};
    EACH (target, targets) {
        bool has_ptx = target->kind == CODE_PTX, is_covered_by_ptx = false;
        EACH (other, targets)
            is_covered_by_ptx |= !has_ptx && other->kind == CODE_PTX &&
                                 other->arch == target->arch && other->suffix == target->suffix;
        const char suffix[] = {target->suffix, 0};
        if (!is_covered_by_ptx)
            PUSH(arena, &items,
                 str_starts(variable, "TORCH")
                     ? str_format(arena, "%u.%u%s%s", target->arch / 10, target->arch % 10, suffix,
                                  has_ptx ? "+PTX" : "")
                     : str_format(arena, "%u%s%s", target->arch, suffix, has_ptx ? "" : "-real"));
    }
    return str_join(arena, &items, ";");
}

// The fix that rewrites the list of targets: it drops those that the build refuses, and adds the
// nearest one for this GPU. NULL if the build has no target for the GPU.
static const Fix *list_fix(const ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const ToolUse *use = judge->use;
    Targets targets = {0};
    EACH (target, &use->targets->targets)
        if (build_takes(use, *target))
            targets_add(arena, &targets, *target);
    Target nearest = {CODE_CUBIN};
    EACH (target, &use->compiler.targets)
        if (!target->suffix && target->arch <= judge->context->arch->arch &&
            target->arch > nearest.arch && build_takes(use, *target))
            nearest.arch = target->arch;
    if (!nearest.arch)
        return NULL;
    if (target_fits(nearest, use->compiler.version, gpu_target_of(judge->context)) != ANSWER_YES)
        nearest.kind = CODE_PTX;
    targets_add(arena, &targets, nearest);
    const char *variable = use->targets->variable, *text = list_text(arena, variable, &targets);
    return use->targets->script
               ? fix_advice(arena, "in %s, set %s to \"%s\"", use->targets->script, variable, text)
               : fix_set_variable(arena, variable, text);
}

static bool report_list(ToolJudge *judge, Rule rule, const char *what, const char *symptom)
{
    Finding *finding =
        report_tool(judge, rule, VERDICT_FAILS, "and %s %s", judge->use->targets->variable, what);
    const Fix *fix = list_fix(judge);
    finding->symptom = symptom;
    finding->fix = fix ? fix
                       : fix_advice(judge->context->arena, "use a CUDA toolkit that knows %s",
                                    arch_name(judge->context->arena, judge->context->arch->arch));
    finding->no_known_driver_helps = true;
    return false;
}

static bool has_fitting(const ToolJudge *judge, CodeKind kind)
{
    EACH (target, &judge->use->targets->targets)
        if (target->kind == kind && target_fits(*target, judge->use->compiler.version,
                                                gpu_target_of(judge->context)) == ANSWER_YES)
            return true;
    return false;
}

static bool judge_unset_list(ToolJudge *judge)
{
    const TargetList *list = judge->use->targets;
    if (!list->has_local_gpu)
        return report_list(judge, RULE_COMPILER_LACKS_GPU,
                           "is not set, while this machine has no GPU to take the target from",
                           "\"IndexError: list index out of range\"");
    report_tool(judge, RULE_NO_KERNEL_IMAGE, VERDICT_RUNS,
                "and %s is not set, so it builds only for this machine's GPUs", list->variable)
        ->fix = list_fix(judge);
    return true;
}

bool judge_target_list(ToolJudge *judge)
{
    Arena *arena = judge->context->arena;
    const TargetList *list = judge->use->targets;
    const char *gpu = arch_name(arena, judge->context->arch->arch);
    if (list->asks_for_local && !list->has_local_gpu)
        return report_list(judge, RULE_COMPILER_LACKS_GPU,
                           "is native, while this machine has no GPU to take the target from",
                           "\"but no GPU was detected\"");
    if (!list->text)
        return !list->is_needed || judge->context->machine->is_live || judge_unset_list(judge);
    if (list->refused)
        return report_list(
            judge, RULE_COMPILER_LACKS_GPU,
            *list->refused
                ? str_format(arena, "has '%s', which the build does not take", list->refused)
                : "has a separator too many",
            str_starts(list->variable, "TORCH") ? "\"Unknown CUDA arch\""
                                                : "an error about CMAKE_CUDA_ARCHITECTURES");
    EACH (target, &list->targets)
        if (!build_takes(judge->use, *target))
            return report_list(judge, RULE_COMPILER_LACKS_GPU,
                               str_format(arena, "asks for %s, which that nvcc does not know",
                                          target_name(arena, *target)),
                               "\"Unsupported gpu architecture\"");
    if (has_fitting(judge, CODE_CUBIN))
        return true;
    if (!has_fitting(judge, CODE_PTX))
        return report_list(judge, RULE_NO_KERNEL_IMAGE,
                           str_format(arena, "has no target for %s", gpu),
                           "\"no kernel image is available\", once what was built is run");
    report_tool(judge, RULE_NEEDS_JIT, VERDICT_JIT, "and %s has only PTX for %s", list->variable,
                gpu)
        ->fix = list_fix(judge);
    judge_ptx(judge);
    return false;
}
