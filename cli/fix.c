#include <stdlib.h>
#include <string.h>

#include "cli.h"

enum { ISOLATED = AFTER_JUDGING_OPTIONS, DOWNLOAD, APPLY, UNDO, TIMEOUT, TRIALS, FORMAT, VERBOSE };

static const Option options[] = {
    MACHINE_OPTIONS(USUAL_GPU_HELP, USUAL_ON_HELP),
    JUDGING_OPTIONS("also mend it when the driver must compile PTX"),
    [ISOLATED] = {"isolated", NULL,
                  "leave out this system's CUDA, as a node with only a driver would"},
    [DOWNLOAD] = {"download", NULL, "have uv, pip or conda install each candidate in a copy"},
    [APPLY] = {"apply", NULL, "carry the plan out, once it is proven; needs --download"},
    [UNDO] = {"undo", NULL, "take the last plan back, or one that was cut short"},
    [TIMEOUT] = {"timeout", "SECONDS", "for each run of the command; default: 300"},
    [TRIALS] = {"trials", "COUNT", "the most candidates to try in the copy; default: 12"},
    [FORMAT] = {"format", "FORMAT", "print the result as:", .choices = report_formats},
    [VERBOSE] = {"verbose", NULL, "list every change and fault"},
    {0},
};

static void show_progress(void *unused, const char *line)
{
    (void)unused;
    fprintf(stderr, "gpuvet: %s\n", line);
}

// `number` stays 0 if the option was not given.
static bool read_number(const Arguments *arguments, int option, uint64_t *number)
{
    const char *text = option_value(arguments, option);
    *number = text && !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10) : 0;
    if (text && !*number)
        complain("--%s takes a whole number above 0", options[option].name);
    return !text || *number;
}

static int run(const Arguments *arguments)
{
    if (arguments->operands_before_dashes > 1)
        return complain("fix takes one environment; put -- before a command");
    gpuvet_fix_options request = {
        .size = sizeof request,
        .flags = (option_value(arguments, DOWNLOAD) ? GPUVET_FIX_DOWNLOAD : 0U) |
                 (option_value(arguments, APPLY) ? GPUVET_FIX_APPLY : 0U) |
                 (option_value(arguments, UNDO) ? GPUVET_FIX_UNDO : 0U),
        .environment = arguments->operands_before_dashes ? arguments->operands[0] : NULL,
        .command = arguments->operands + arguments->operands_before_dashes,
        .progress = show_progress,
    };
    gpuvet_format format;
    if (!is_fail_on_valid(arguments, OPTION_FAIL_ON) ||
        !report_format(arguments, FORMAT, &format) ||
        !read_number(arguments, TIMEOUT, &request.timeout_seconds) ||
        !read_number(arguments, TRIALS, &request.trials))
        return STATUS_USAGE;
    request.progress = hide_python_variable() ? NULL : request.progress;
    gpuvet_host host = host_at(NULL);
    gpuvet_check_options check = judging_options(arguments, &host);
    request.check = &check;
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_fix(&request, &result);
    return finish_report(error, result, format);
}

const Command fix_command = {
    "fix",
    "Find one plan that mends an environment, prove it, and carry it out",
    {.value = "[ENV] [-- COMMAND...]",
     "ENV is a venv or conda environment; default: the command's, the active one, or .venv.",
     TAKES_PATH},
    options,
    "A COMMAND must pass in a copy of the environment. It runs several times, so keep it short.\n"
    "Nothing is changed without --apply.\n"
    "With neither --gpu nor --on, the machine is this one.\n"
    "Exit status: 0 a plan, or nothing wrong; 1 no plan; 2 bad usage or input; 3 unknown.",
    run,
    .reads_config = true,
};
