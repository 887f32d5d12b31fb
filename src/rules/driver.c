#include "rules/driver.h"

#include "rules/rules.h"
#include "tables/cuda_releases.h"
#include "tables/libraries.h"
#include "tables/tables.h"

enum { MAX_NAMED_SYMBOLS = 4 };

unsigned first_sure_branch(const Gpu *gpu)
{
    const ArchInfo *arch = arch_info(gpu->arch);
    return arch ? MAX(MAX(arch->first_branch, arch->sure_branch), gpu->documented_branch) : 0;
}

static Finding *report_lacking(const RuleContext *context, Verdict effect, const char *why,
                               const char *fix, Outcome *outcome)
{
    Finding *finding = report(context, outcome, RULE_DRIVER_LACKS_GPU, effect, NULL, "%s %s %s: %s",
                              driver_label(context->arena, &context->driver),
                              effect == VERDICT_FAILS ? "does not support" : "may not support",
                              gpu_label(context->arena, &context->gpu), why);
    finding->fix = fix_from_text(context->arena, fix);
    return finding;
}

static void report_too_early(const RuleContext *context, bool is_sure, unsigned needed,
                             Outcome *outcome)
{
    const char *why =
        str_format(context->arena,
                   is_sure ? "it needs %u or later" : "branches before %u are unconfirmed", needed);
    Finding *finding =
        report_lacking(context, is_sure ? VERDICT_FAILS : VERDICT_UNKNOWN, why, NULL, outcome);
    finding->fix = driver_fix(context, (Version)V1(needed), NULL);
}

void judge_gpu_support(const RuleContext *context, Outcome *outcome)
{
    Arena *arena = context->arena;
    const ArchInfo *arch = context->arch;
    unsigned branch = context->driver.version.part[0], sure = first_sure_branch(&context->gpu);
    bool is_beyond = driver_is_beyond_tables(&context->driver);
    floor_raise(&outcome->min_driver, (Floor){V1(sure), NULL,
                                              str_format(arena, "the first driver for %s",
                                                         gpu_label(arena, &context->gpu))});
    if (context->gpu.is_listed)
        return;
    if (arch->last_branch &&
        (is_beyond || driver_is_after(context->driver.version, arch->last_branch)))
        report_lacking(context, VERDICT_FAILS,
                       str_format(arena, "%u is the last branch for %s", arch->last_branch,
                                  arch_support_name(arch)),
                       str_format(arena, "install driver %u or older", arch->last_branch), outcome);
    else if (is_beyond)
        report_lacking(
            context, VERDICT_UNKNOWN,
            str_format(arena, "it is newer than gpuvet's tables, which end at driver %u",
                       cuda_release_newest()->driver.part[0]),
            "update gpuvet; or, if nvidia-smi lists the GPU, pass --ignore driver-lacks-gpu",
            outcome);
    else if (branch < sure)
        report_too_early(context, branch < arch->first_branch, sure, outcome);
}

// A CUDA release that a file depends on, and the evidence for that.
typedef struct {
    Version cuda;
    const char *evidence;
} CudaDependence;

static void keep_highest(CudaDependence *highest, Version cuda, const char *evidence)
{
    bool says_more =
        version_compare_shared(cuda, highest->cuda) == 0 && cuda.count > highest->cuda.count;
    if (says_more || version_compare_shared(cuda, highest->cuda) > 0)
        *highest = (CudaDependence){cuda, evidence};
}

static CudaDependence runtime_of(const RuleContext *context, const Binary *binary)
{
    CudaDependence highest = {0};
    keep_highest(&highest, binary->static_cudart, "a static CUDA runtime");
    if (binary->has_static_cudart && !binary->static_cudart.count)
        keep_highest(&highest, binary_toolkit(binary), "a static CUDA runtime");
    if (str_equal(binary->library.name, "cudart") && binary->library.source == VERSION_FROM_BYTES)
        keep_highest(&highest, binary->library.version, "the CUDA runtime itself");
    if (binary->package && !binary->library.name)
        keep_highest(&highest, binary->package->build.cuda, "that release in its build record");
    if (binary->soname)
        keep_highest(&highest, library_name_cuda(library_name(binary->soname)),
                     str_format(context->arena, "the soname %s", binary->soname));
    EACH (needed, &binary->needed) {
        Version cuda = library_name_cuda(library_name(*needed));
        if (cuda.count)
            keep_highest(&highest, cuda, str_format(context->arena, "a link to %s", *needed));
    }
    return highest;
}

// False if the driver is too old.
static bool judge_dependence(const RuleContext *context, const Binary *binary, CudaDependence on,
                             Outcome *outcome)
{
    Arena *arena = context->arena;
    Version major = version_cut(on.cuda, 1);
    const CudaRelease *release = cuda_release_find(on.cuda);
    release = release ? release : cuda_release_find(major); // a later minor has the same floor
    if (!release && version_compare(on.cuda, cuda_release_newest()->cuda) < 0)
        return true;
    const char *cuda = str_format(arena, "CUDA %s", version_text(arena, on.cuda));
    Version floor =
        release ? cuda_release_lowest_driver(release, binary->is_windows) : (Version){0};
    floor_raise(&outcome->min_driver, (Floor){floor, binary->name, cuda});
    Answer starts = release ? ANSWER_YES : driver_has_level(context, major);
    if (release && driver_is_below(context->driver.version, floor))
        starts = ANSWER_NO;
    if (starts == ANSWER_YES)
        return true;
    Finding *finding = report(
        context, outcome, RULE_DRIVER_TOO_OLD, effect_if_sure(starts, VERDICT_FAILS), binary,
        "%s is built for %s, which %s", subject_of(context, binary), cuda,
        release ? str_format(arena, "needs driver %s or later", driver_version_text(arena, floor))
                : "is newer than gpuvet's tables");
    finding->cause = version_text(arena, major);
    finding->no_known_driver_helps = !release;
    Version usable = context->driver.cuda.part[0] >= 11 ? version_cut(context->driver.cuda, 1)
                                                        : context->driver.cuda;
    finding->fix = driver_fix(
        context, floor, fix_advice(arena, "use a build for CUDA %s", version_text(arena, usable)));
    add_evidence(context, finding, "has", on.evidence);
    return starts != ANSWER_NO;
}

bool judge_runtime(const RuleContext *context, const Binary *binary, Outcome *outcome)
{
    if (binary->is_static_program &&
        (binary->has_static_cudart || strings_contain(&binary->named_libraries, "libcuda.so.1")))
        report(context, outcome, RULE_STATIC_PROGRAM, VERDICT_RUNS, binary,
               "%s is fully static, and so is likely to crash when it loads libcuda", binary->name);
    CudaDependence runtime = runtime_of(context, binary);
    if (!runtime.cuda.count && binary->library.name)
        runtime = (CudaDependence){binary_toolkit(binary), "machine code from that toolkit"};
    return !runtime.cuda.count || judge_dependence(context, binary, runtime, outcome);
}

void judge_declared_cuda(const RuleContext *context, const Package *package, Version cuda,
                         Outcome *outcome)
{
    Binary whole = {.name = package->name, .package = package};
    judge_dependence(context, &whole, (CudaDependence){cuda, "that release, as it declares"},
                     outcome);
}

void judge_cubin_toolkit(const RuleContext *context, const Binary *binary, Version toolkit,
                         Outcome *outcome)
{
    if (toolkit.count && !runtime_of(context, binary).cuda.count)
        judge_dependence(context, binary,
                         (CudaDependence){toolkit, "machine code from that toolkit"}, outcome);
}

void judge_driver_imports(const RuleContext *context, const Binary *binary, Outcome *outcome)
{
    Arena *arena = context->arena;
    Strings missing = {0};
    Version highest = {0};
    const char *newest = NULL;
    EACH (symbol, &binary->driver_imports) {
        Version level = driver_symbol_level(*symbol);
        if (driver_has_level(context, level) != ANSWER_YES)
            PUSH(arena, &missing, *symbol);
        if (version_compare(level, highest) > 0) {
            highest = level;
            newest = *symbol;
        }
    }
    const CudaRelease *release = cuda_release_find(highest);
    if (!release)
        return;
    Version needed = cuda_release_driver(release, binary->is_windows);
    floor_raise(&outcome->min_driver, (Floor){needed, binary->name, newest});
    if (!missing.count)
        return;
    Finding *finding = report(context, outcome, RULE_DRIVER_SYMBOL_MISSING,
                              effect_if_sure(driver_has_level(context, highest), VERDICT_FAILS),
                              binary, "%s calls %s, which libcuda has only from CUDA %s on",
                              subject_of(context, binary), newest, version_text(arena, highest));
    finding->cause = "";
    finding->symptom =
        binary->is_windows
            ? "\"The specified procedure could not be found\""
            : str_format(arena, "\"undefined symbol: %s\", when it loads", missing.items[0]);
    finding->fix = driver_fix(context, needed, fix_advice(arena, "use a build for an older CUDA"));
    if (missing.count > 1)
        add_evidence(context, finding, "lacks", str_join_some(arena, &missing, MAX_NAMED_SYMBOLS));
}
