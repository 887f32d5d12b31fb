// From recorded runs to judgements: finds the software that they used, and reads it as `check`
// does.
#include "api/check.h"
#include "base/path.h"
#include "base/text.h"
#include "io/host_paths.h"
#include "rules/failure.h"
#include "scan/file_cache.h"
#include "scan/locate.h"
#include "tables/libraries.h"
#include "world/predict.h"

static Run merged(Arena *arena, const Runs *runs)
{
    Run all = {runs->items[0].command, runs->items[0].program, runs->items[0].ending};
    Text output = {.arena = arena}, python_output = {.arena = arena};
    EACH (run, runs) {
        all.ending = run_has_failed(run) ? run->ending : all.ending;
        APPEND(arena, &all.record.processes, &run->record.processes);
        APPEND(arena, &all.record.exceptions, &run->record.exceptions);
        APPEND(arena, &all.record.modules, &run->record.modules);
        APPEND(arena, &all.record.named_modules, &run->record.named_modules);
        all.record.crash = run->record.crash.signal ? run->record.crash : all.record.crash;
        if (run->module)
            PUSH(arena, &all.record.named_modules, run->module);
        EACH (what, &run->unseen)
            strings_add_new(arena, &all.unseen, *what);
        text_add(&output, "%s", run->output ? run->output : "");
        text_add(&python_output, "%s", run->record.python_output);
    }
    all.output = runs->items[0].output ? text_string(&output) : NULL;
    all.record.python_output = text_string(&python_output);
    return all;
}

// Ranks a process, to find the one that matters among launchers, shells and compilers. That is one
// that used a GPU, or failed.
static size_t weight_of(const Record *record, const RecordedProcess *process)
{
    enum { PYTHON = 100, FAILED = 10000, USED_GPU = 100000 };
    size_t files = 0;
    bool has_failed = false, used_gpu = false;
    EACH (load, &process->loads) {
        has_failed |= (*load)->is_start && (*load)->outcome != LOAD_OPENED;
        files += (*load)->files.count;
        EACH (file, &(*load)->files)
            used_gpu |= library_vendor(path_name(file->name)) != 0;
    }
    EACH (exception, &record->exceptions)
        has_failed |= exception->process == process && exception->fate >= FATE_WORKER;
    // Skip a fork that recorded only its exception, and a build whose environment the installer has
    // deleted.
    if (process->python_prefix ? !is_folder(process->python_prefix) : !process->loads.count)
        return 0;
    return 1 + MIN(files, FAILED / 2) + (process->python_prefix ? PYTHON : 0) +
           (has_failed ? FAILED : 0) + (used_gpu ? USED_GPU : 0);
}

static const RecordedProcess *main_process(const Record *record)
{
    const RecordedProcess *best = NULL;
    size_t most = 0;
    EACH (process, &record->processes) {
        size_t weight = weight_of(record, *process);
        best = weight > most ? *process : best;
        most = MAX(most, weight);
    }
    return best;
}

// The site-packages folder from which the process loaded its last file, or NULL.
static const char *site_folder_of(Arena *arena, const RecordedProcess *process)
{
    const char *folder = NULL;
    EACH (load, &process->loads) {
        const char *name = (*load)->files.items[0].name, *end = strstr(name, "-packages/");
        folder = end ? str_slice(arena, name, (size_t)(end - name) + strlen("-packages")) : folder;
    }
    return folder                                          ? folder
           : process->site_folder && *process->site_folder ? process->site_folder
                                                           : NULL;
}

// What to judge: the process's environment, or else its program. NULL if there is neither.
static const char *place_of(Arena *arena, const Host *host, const Run *run,
                            const RecordedProcess *process)
{
    const char *prefix = process ? process->python_prefix : NULL;
    if (!prefix && str_equal(path_name(run->command.items[0]),
                             "uv")) // uv itself only queries Pythons
        return active_environment(host) ? active_environment(host)
               : is_folder(".venv")     ? ".venv"
                                        : NULL;
    if (prefix && (is_file(path_join(arena, prefix, "pyvenv.cfg")) ||
                   is_folder(path_join(arena, prefix, "conda-meta"))))
        return prefix;
    const char *site = process ? site_folder_of(arena, process) : NULL;
    if (site && is_folder(site))
        return site;
    const char *venv = run->program ? path_folder(arena, path_folder(arena, run->program)) : NULL;
    if (venv && is_file(path_join(arena, venv, "pyvenv.cfg")))
        return venv;
    const char *program = process && is_file(process->program) ? process->program : run->program;
    const char *conda = program ? path_folder(arena, path_folder(arena, program)) : NULL;
    return conda && is_folder(path_join(arena, conda, "conda-meta")) ? conda : program;
}

// Takes the variables from the process itself, since a wrapper script may have changed them.
static World with_variables_of(Arena *arena, World world, const RecordedProcess *process)
{
    if (!process || !*process->program)
        return world;
    world = world_set_variable(arena, &world, "LD_LIBRARY_PATH", NULL);
    EACH (variable, &process->variables) {
        size_t length = strcspn(*variable, "=");
        world = world_set_variable(arena, &world, str_slice(arena, *variable, length),
                                   *variable + length + 1);
    }
    return world;
}

static const Error *read_software(Arena *arena, const RunJudging *judging, const Run *run,
                                  Inventory *inventory)
{
    const RecordedProcess *process = main_process(&run->record);
    const char *place = judging->environment ? judging->environment
                                             : place_of(arena, judging->scan.host, run, process);
    ScanOptions scan = judging->scan;
    scan.run = run;
    World *world = NEW(arena, World);
    const Error *error = place ? world_open(arena, arena, scan.host, place, CPU_NONE, world) : NULL;
    if (place && !error) {
        *world = with_variables_of(arena, *world, process);
        error = world_predict(arena, &scan, world, inventory);
    }
    if (error && (judging->environment || error->code == ERROR_LIMIT || error->code == ERROR_USAGE))
        return error;
    if (!place || error) // a shell script, for one
        *inventory = (Inventory){.input = run->command.items[0], .is_folder = true};
    return NULL;
}

static bool is_named(const char *path, const char *glob)
{
    return path && safe_fnmatch(glob, path_name(path), FNM_EXTMATCH) == 0;
}

static void note_unseen_processes(Arena *arena, const Host *host, Run *run)
{
    bool has_python = false, has_traced_python = false;
    EACH (process, &run->record.processes) {
        has_python |= is_named((*process)->program, "python*([0-9.t])");
        has_traced_python |= (*process)->python_prefix != NULL;
        if ((*process)->is_unaudited)
            strings_add_new(arena, &run->unseen,
                            str_format(arena,
                                       "what %s loaded, since this glibc cannot audit a program "
                                       "with so much thread-local storage",
                                       (*process)->program));
    }
    if (has_python && !has_traced_python)
        PUSH(arena, &run->unseen,
             "Python's exceptions and imports, since Python ran with -I, -E or -S, or without "
             "PYTHONPATH");
    if (is_named(run->program,
                 "@(srun|mpirun|mpiexec|ssh|sudo|docker|podman|apptainer|singularity)"))
        PUSH(arena, &run->unseen,
             str_format(arena,
                        "what %s started on other machines, as another user or in a container; put "
                        "`gpuvet run` after it",
                        path_name(run->program)));
    FileCache files = {.arena = arena, .host = host};
    const CachedFile *file = run->program ? file_cache_get(&files, run->program) : NULL;
    if (file && !file->error && file->is_executable && !file->interpreter)
        PUSH(arena, &run->unseen,
             str_format(arena, "what %s loaded, since it is a static program", run->program));
}

const Error *judge_runs(Arena *arena, const RunJudging *judging, const Runs *runs,
                        RunReport *report)
{
    Run *all = NEW(arena, Run);
    *all = merged(arena, runs);
    note_unseen_processes(arena, judging->scan.host, all);
    Inventory *inventory = NEW(arena, Inventory);
    const Error *error = read_software(arena, judging, all, inventory);
    if (error && !judging->keeps_status)
        return error;
    if (!error && judging->keeps_status)
        error = check_named_packages(arena, &judging->scan, inventory->input, inventory);
    if (error) {
        all->unjudged = error->message;
        *inventory = (Inventory){.input = all->command.items[0], .is_folder = true};
    }
    Owners owners = owners_create(arena, inventory);
    report->runs = *runs;
    EACH (run, runs) {
        Blame blame = run_has_failed(run) ? blame_run(&owners, run) : blame_workers(&owners, run);
        if (run_has_failed(run) || blame.kind)
            PUSH(arena, &report->failures, {run, blame});
    }
    keep_used_packages(&owners, all, inventory);
    Judgements *judgements = &report->check.judgements;
    judge_installed(arena, judging->policy,
                    inventory->world ? &inventory->world->host : judging->scan.host,
                    judging->machines, inventory, judgements);
    EACH (judgement, judgements)
        judge_run(arena, judging->policy, all, &report->failures, judgement);
    return NULL;
}
