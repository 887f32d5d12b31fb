#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

enum { ENV = AFTER_JUDGING_OPTIONS, OUTPUT, FORMAT, VERBOSE };

static const Option options[] = {
    MACHINE_OPTIONS("judge what loaded here for this GPU; repeatable",
                    "judge what loaded here for these machines; repeatable"),
    JUDGING_OPTIONS("report it when the driver must compile PTX"),
    [ENV] = {"env", "ENV", "the environment to try; default: the active one, or the command's",
             TAKES_FOLDER},
    [OUTPUT] = {"output", "FILE", "always write the result there, as JSON unless --format is given",
                TAKES_PATH, .letter = 'o'},
    [FORMAT] = {"format", "FORMAT", "give the result as:", .choices = report_formats},
    [VERBOSE] = {"verbose", NULL, "always report, with every package and finding"},
    {0},
};

static const gpuvet_value *member(const gpuvet_result *result, const char *key)
{
    return gpuvet_value_member(gpuvet_result_root(result), key);
}

static bool can_write(const char *path)
{
    char *copy = strdup(path);
    bool can =
        copy && (access(path, W_OK) == 0 || (errno == ENOENT && access(dirname(copy), W_OK) == 0));
    free(copy);
    return can;
}

// Guards against a slip such as `-o dist/*.whl`, which would overwrite a package.
static bool is_binary_file(const char *path)
{
    char head[BUFSIZ];
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    size_t size = fread(head, 1, sizeof head, file);
    fclose(file);
    return memchr(head, '\0', size);
}

// Such as /dev/stdout, or the /dev/fd/63 of a shell's >(...). /dev/shm holds ordinary files.
static bool names_a_stream(const char *path)
{
    return fnmatch("@(/dev/!(shm/*)|/proc/self/*)", path, FNM_EXTMATCH) == 0;
}

// Each rank has a file of its own: report.json becomes report.3.json. NULL if there is no memory.
static char *path_for_rank(const char *path, const gpuvet_value *rank)
{
    const char *name = strrchr(path, '/'), *dot = strrchr(name ? name : path, '.');
    dot = dot ? dot : path + strlen(path);
    char *own;
    if (!rank || names_a_stream(path))
        return strdup(path);
    return asprintf(&own, "%.*s.%" PRId64 "%s", (int)(dot - path), path, gpuvet_value_integer(rank),
                    dot) < 0
               ? NULL
               : own;
}

// With one write, so that the reports of several ranks do not mix.
static bool write_report(FILE *out, const gpuvet_result *result, gpuvet_format format)
{
    char *text = NULL;
    gpuvet_error *error = gpuvet_result_render_command(result, format, command_line, &text);
    bool is_written = !error && fputs(text, out) >= 0;
    gpuvet_error_free(error);
    free(text);
    return is_written;
}

static bool save_report(const char *typed, const gpuvet_result *result, gpuvet_format format)
{
    char *path = path_for_rank(typed, member(result, "rank"));
    FILE *file = path ? fopen(path, "we") : NULL;
    bool is_saved = file && write_report(file, result, format);
    is_saved = file && fclose(file) == 0 && is_saved;
    if (!is_saved)
        complain("cannot write %s: %s", path ? path : typed, strerror(errno));
    free(path);
    return is_saved;
}

// Dies of the command's signal. A shell's loop stops at Ctrl-C only if its child dies of it.
static void die_of(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); // the command has already dumped its own core
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

static int end_as_command(gpuvet_result *result, bool always_reports, gpuvet_format format)
{
    signal(SIGPIPE, SIG_IGN); // the reader of standard error may have gone
    if (always_reports || gpuvet_value_integer(member(result, "has_problem")))
        write_report(stderr, result,
                     format == GPUVET_FORMAT_TEXT ? text_format(STDERR_FILENO) : format);
    int status = (int)gpuvet_value_integer(member(result, "status"));
    int number = (int)gpuvet_value_integer(member(result, "signal"));
    gpuvet_result_free(result);
    if (number)
        die_of(number);
    return status;
}

static int run(const Arguments *arguments)
{
    gpuvet_format format;
    if (!is_fail_on_valid(arguments, OPTION_FAIL_ON) || !report_format(arguments, FORMAT, &format))
        return STATUS_USAGE;
    const char *output = option_value(arguments, OUTPUT);
    if (output && !can_write(output))
        return complain("cannot write %s: %s", output, strerror(errno));
    if (output && is_binary_file(output))
        return complain("%s: is a binary file, and the report would replace it", output);
    bool is_for_python = hide_python_variable();
    bool always_reports =
        option_value(arguments, VERBOSE) || (!output && format != GPUVET_FORMAT_TEXT);
    bool needs_streams = is_for_python || (output && names_a_stream(output));
    gpuvet_host host = host_at(NULL);
    host.progress = arguments->operands[0] ? NULL : host.progress;
    gpuvet_check_options check = judging_options(arguments, &host);
    gpuvet_run_options request = {
        .size = sizeof request,
        .flags = GPUVET_RUN_FORWARD_SIGNALS | (needs_streams ? 0U : GPUVET_RUN_GIVE_UP_STREAMS) |
                 (output || always_reports || is_for_python ? 0U : GPUVET_RUN_SKIP_HEALTHY),
        .command = arguments->operands,
        .environment = option_value(arguments, ENV),
        .check = &check,
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_run(&request, &result);
    if (error || is_for_python)
        return finish_report(error, result, format);
    bool is_saved =
        !output ||
        save_report(output, result, option_value(arguments, FORMAT) ? format : GPUVET_FORMAT_JSON);
    format = output ? GPUVET_FORMAT_TEXT : format;
    if (arguments->operands[0])
        return end_as_command(result, always_reports, format);
    int status = finish_report(NULL, result, format);
    return is_saved ? status : STATUS_USAGE;
}

const Command run_command = {
    "run",
    "Run a program, and say why it failed or fell back on the CPU",
    {.value = "[-- COMMAND...]",
     "The command runs untouched, and a report follows on standard error if there is an error.",
     TAKES_PATH},
    options,
    "With no command, it imports each package that was asked for, and runs a small computation for "
    "each framework.\n"
    "With neither --gpu nor --on, the machine is this one.\n"
    "Under srun or mpirun, put gpuvet after the launcher; -o r.json then writes r.0.json, r.1.json "
    "and so on.\n"
    "Exit status: the command's own, or with no command as for check; 2 for bad usage.",
    run,
    .reads_config = true,
    .takes_command = true,
};
