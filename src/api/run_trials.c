// `run` with no command: imports each package in a process of its own.
#include "api/check.h"
#include "io/workers.h"
#include "trace/trace.h"

enum { TRIAL_TIMEOUT_MS = 10 * 60 * 1000 };

// The module's name is an argument, so that it is never read as code. The current folder is taken
// off sys.path, as a checkout there would hide the installed package. Triton reads a kernel's
// source from linecache.
static const char script[] =
    "import sys, linecache\n"
    "sys.path[:] = [folder for folder in sys.path if folder]\n"
    "__import__(sys.argv[1])\n"
    "source = sys.argv.pop() + '\\n'\n"
    "linecache.cache['computation.py'] = (0, None, source.splitlines(True), 'computation.py')\n"
    "exec(compile(source, 'computation.py', 'exec'))\n";

typedef struct {
    const char *module, *computation; // `computation` may be NULL
    Run run;
    const Error *error;
} Trial;

typedef struct {
    const char *interpreter;
    const Host *host;
    VEC(Trial) trials;
} Trials;

static void try_one(Arena *arena, const Trials *all, Trial *trial)
{
    const char *words[] = {all->interpreter, "-c", script, trial->module,
                           trial->computation ? trial->computation : ""};
    Launch launch = {{arena_copy(arena, words, sizeof words), COUNT(words)},
                     all->host,
                     &(Supervision){TRIAL_TIMEOUT_MS}};
    trial->error = trace_command(arena, &launch, &trial->run);
    trial->run.module = trial->module;
    trial->run.has_computation = trial->computation;
}

static void import_job(Arena *arena, void *context, size_t index)
{
    const Trials *all = context;
    if (!all->trials.items[index].computation)
        try_one(arena, all, &all->trials.items[index]);
}

static const char *computation_for(Arena *arena, const Inventory *inventory, const Package *package)
{
    const Strings *lines = &package_profile(package)->computation;
    EACH (cpu_build, &inventory->cpu_builds)
        if (*cpu_build == package)
            return NULL;
    return lines->count ? str_join(arena, lines, "\n") : NULL;
}

const Error *try_packages(Arena *arena, const RunJudging *judging, bool has_gpu, Runs *runs)
{
    World world;
    Inventory inventory;
    TRY(world_open(arena, arena, judging->scan.host, judging->environment, CPU_NONE, &world));
    TRY(world_predict(arena, &judging->scan, &world, &inventory));
    if (!inventory.interpreter)
        return error_new(arena, ERROR_USAGE,
                         "%s: is no environment with a Python; give a command after --",
                         judging->environment);
    Trials all = {inventory.interpreter, judging->scan.host};
    EACH (module, &inventory.top_modules)
        PUSH(arena, &all.trials,
             {module->name, has_gpu ? computation_for(arena, &inventory, module->package) : NULL});
    if (!all.trials.count) // still find out whether Python starts
        PUSH(arena, &all.trials, {"sys"});
    run_jobs(arena, all.host, import_job, &all, all.trials.count);
    EACH (trial, &all.trials) {
        // Computations run one at a time, since JAX and TensorFlow take most of the GPU's memory.
        if (trial->computation)
            try_one(arena, &all, trial);
        TRY(trial->error);
        PUSH(arena, runs, trial->run);
    }
    return NULL;
}
