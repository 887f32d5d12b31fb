// `run` with no command.
#include "api/run.h"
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
    TopModules modules = inventory.top_modules;
    if (!modules.count) // so that a Python that cannot start is found out
        PUSH(arena, &modules, {NULL, "sys"});
    const Host *host = judging->scan.host;
    Supervision supervision = {TRIAL_TIMEOUT_MS};
    EACH (module, &modules) {
        const Strings *lines = &package_profile(module->package)->computation;
        const char *computation = has_gpu && lines->count ? str_join(arena, lines, "\n") : NULL;
        const char *words[] = {inventory.interpreter, "-c", script, module->name,
                               computation ? computation : ""};
        Launch launch = {
            {arena_copy(arena, words, sizeof words), COUNT(words)}, host, &supervision};
        Run run;
        TRY(trace_command(arena, &launch, &run));
        run.module = module->name;
        run.has_computation = computation;
        PUSH(arena, runs, run);
    }
    return NULL;
}
