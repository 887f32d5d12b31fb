// check --build: can this toolchain compile CUDA code for these GPUs?
#include <errno.h>

#include "api/check.h"
#include "base/path.h"
#include "find/find.h"
#include "scan/build_project.h"
#include "world/predict.h"

enum { MAX_TOOLKITS = 32, EXTRA_ROUNDS = 4 };

typedef struct {
    Arena *arena;
    const ScanOptions *options;
    const Policy *policy;
    const Machines *machines;
    BuildProject project;
} Build;

// A world with some variables changed, and how the build fares there.
typedef struct {
    World world;
    VEC(Fix) steps;
    Judgements judgements;
} Trial;

static void judge_trial(const Build *build, Trial *trial)
{
    const Inventory *inventory =
        predict_build(build->arena, build->options, &trial->world, &build->project);
    trial->judgements = (Judgements){0};
    EACH (machine, build->machines)
        judge_on_machine(build->arena, build->policy, inventory, machine, &trial->judgements);
}

static void take_step(Arena *arena, Trial *trial, const Fix *step)
{
    const char *before = host_variable(&trial->world.host, step->variable);
    const char *value = step->kind == FIX_PREPEND_PATH && before
                            ? str_format(arena, "%s:%s", step->value, before)
                            : step->value;
    trial->world = world_set_variable(arena, &trial->world, step->variable, value);
    Fix alone = {step->kind, .variable = step->variable, .value = step->value};
    EACH (earlier, &trial->steps) {
        if (str_equal(earlier->variable, step->variable)) {
            *earlier = alone;
            return;
        }
    }
    PUSH(arena, &trial->steps, alone);
}

static bool only_sets_variables(const Fix *way)
{
    EACH_STEP (step, way)
        if (step->kind != FIX_SET_VARIABLE)
            return false;
    return way != NULL;
}

static const Fix *first_variable_fix(const Judgements *judgements)
{
    EACH (judgement, judgements)
        EACH (finding, &judgement->findings)
            if (finding->severity == SEVERITY_ERROR && !finding->ignored &&
                only_sets_variables(finding->fix))
                return finding->fix;
    return NULL;
}

// Applies the findings' fixes one at a time, for as long as they only set variables.
static Verdict apply_variable_fixes(const Build *build, Trial *trial)
{
    const Fix *fix;
    for (size_t round = 0; round < trial->judgements.count + EXTRA_ROUNDS &&
                           (fix = first_variable_fix(&trial->judgements));
         round++) {
        EACH_STEP (step, fix)
            take_step(build->arena, trial, step);
        judge_trial(build, trial);
    }
    return worst_verdict(&trial->judgements);
}

// Points each build tool at this nvcc, through the variable that it consults first.
static Trial with_nvcc(const Build *build, const Inventory *inventory, const char *nvcc)
{
    Arena *arena = build->arena;
    Trial trial = {*inventory->world};
    const char *folder = path_folder(arena, nvcc);
    EACH (entry, &inventory->entry_points) {
        const char *variable = entry->tools.items[0].rule.toolkit_variable;
        if (str_equal(variable, "PATH"))
            take_step(arena, &trial, fix_prepend_path(arena, variable, folder));
        else
            take_step(
                arena, &trial,
                fix_set_variable(arena, variable,
                                 str_ends(variable, "HOME") ? path_folder(arena, folder) : nvcc));
        if (str_equal(entry->tools.items[0].variable, "PYTORCH_NVCC"))
            take_step(arena, &trial, fix_set_variable(arena, "PYTORCH_NVCC", NULL));
    }
    judge_trial(build, &trial);
    return trial;
}

static Installs installed_nvccs(Arena *arena, const Inventory *inventory)
{
    World world = *inventory->world;
    if (inventory->top) // so that the environment's own toolkit is seen, active or not
        world = world_set_variable(arena, &world, "VIRTUAL_ENV", inventory->top);
    const Host *host = arena_copy(arena, &world.host, sizeof world.host);
    FindRequest request = {.named[COMPONENT_NVCC] = true};
    Discovery found;
    return find_installs(arena, host, &request, &found) ? (Installs){0}
                                                        : found.copies[COMPONENT_NVCC];
}

// The variables with which the build passes on every machine, or NULL. The current toolkit is tried
// first, and then the others in the order of `gpuvet find`.
static const Fix *find_passing_variables(const Build *build, const Trial *today)
{
    Arena *arena = build->arena;
    const Inventory *inventory = today->judgements.items[0].inventory;
    Trial best = *today;
    Verdict verdict = apply_variable_fixes(build, &best);
    Installs others = verdict == VERDICT_RUNS ? (Installs){0} : installed_nvccs(arena, inventory);
    for (size_t i = 0; i < MIN(others.count, MAX_TOOLKITS) && verdict != VERDICT_RUNS; i++) {
        Trial trial = with_nvcc(build, inventory, others.items[i]->library);
        Verdict there = apply_variable_fixes(build, &trial);
        best = there < verdict ? trial : best;
        verdict = MIN(there, verdict);
    }
    const Fix *fix = NULL;
    EACH (step, &best.steps)
        fix = fix_then(arena, fix, fix_new(arena, *step));
    return verdict <= VERDICT_JIT ? fix : NULL;
}

const Error *check_build(Arena *arena, const ScanOptions *options, const Policy *policy,
                         const Machines *machines, const char *path, Judgements *judgements)
{
    const Host *host = options->host;
    EACH (machine, machines)
        if (gpus_vendors(&machine->gpus) == VENDOR_AMD)
            return error_new(arena, ERROR_USAGE,
                             "--build judges CUDA's toolchain, and not ROCm's; name an NVIDIA GPU");
    Build build = {arena, options, policy, machines};
    Trial today = {{path ? path : "this toolchain", *host}};
    if (path) {
        SCRATCH(spool, arena);
        World opened;
        TRY(world_open(arena, spool, host, path, CPU_NONE, &opened));
        ArchiveKind kind = opened.archive_info.kind;
        if (!host_real_path(arena, &opened.host, opened.top))
            return error_about(arena, path, error_from_errno(arena, ENOENT));
        if (kind > ARCHIVE_KIND_TAR || !host_has_folder(arena, &opened.host, opened.top))
            return error_new(
                arena, ERROR_USAGE,
                "%s: --build takes an environment, a project's folder or an sdist; for "
                "an unpacked image, give --root",
                path);
        build.project = build_project_read(arena, &opened.host, opened.top);
        today.world.top = kind ? NULL : opened.top;
    }
    judge_trial(&build, &today);
    const Fix *fix = today.judgements.items && worst_verdict(&today.judgements) >= VERDICT_PARTIAL
                         ? find_passing_variables(&build, &today)
                         : NULL;
    EACH (judgement, &today.judgements) {
        EACH (finding, &judgement->findings) {
            finding->fix = fix && finding->severity == SEVERITY_ERROR ? fix : finding->fix;
            finding->files = (Strings){0}; // the entry is a build tool, and not a file
            finding->path = NULL;
        }
        PUSH(arena, judgements, *judgement);
    }
    return NULL;
}
