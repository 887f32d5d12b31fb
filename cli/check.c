#include "cli.h"

enum {
    NO_DEPS = AFTER_JUDGING_OPTIONS,
    INTO,
    PYTHON,
    EXTRA,
    GROUP,
    DOWNLOAD,
    BUILD,
    ISOLATED,
    FOR,
    ROOT,
    CONTAINER_RUNTIME,
    FORMAT,
    VERBOSE,
};

static const Choice runtimes[] = {{"hook"}, {"cdi"}, {0}};

static const Option options[] = {
    MACHINE_OPTIONS(
        "H100, \"RTX 5090\", MI300X, 8.6, sm_86, gfx90a or aws:p5; repeat it, or list with , or ;",
        USUAL_ON_HELP),
    JUDGING_OPTIONS("exit 1 when the driver must compile PTX"),
    [NO_DEPS] = {"no-deps", NULL, "do not resolve libraries or symbols"},
    [INTO] = {"into", "ENV", "judge the packages together, as if installed in ENV", TAKES_FOLDER},
    [PYTHON] = {"python", "X.Y", "for a project: the Python that its wheels are for"},
    [EXTRA] = {"extra", "NAME", "for a project: install this extra; repeatable", .repeats = true},
    [GROUP] = {"group", "NAME", "for a project: install this dependency group; repeatable",
               .repeats = true},
    [DOWNLOAD] = {"download", NULL,
                  "for a project: have uv or pip fetch the wheels that are not known"},
    [BUILD] = {"build", NULL, "will CUDA code compile here, against the environment or project?"},
    [ISOLATED] = {"isolated", NULL,
                  "leave out this system's CUDA, as a node with only a driver would"},
    [ROOT] = {"root", "DIR", "read PATH inside an unpacked image or sysroot", TAKES_FOLDER},
    [CONTAINER_RUNTIME] = {"container-runtime", "MODE",
                           "how an image gets NVIDIA's driver:", .choices = runtimes},
    [FOR] = {"for", "cuda=X,cudnn=Y", "does this library fit those versions? It needs no machine"},
    [FORMAT] = {"format", "FORMAT", "print the result as:", .choices = report_formats},
    [VERBOSE] = {"verbose", NULL, "show every package and finding, with all its evidence"},
    {0},
};

static int run(const Arguments *arguments)
{
    gpuvet_format format;
    if (!is_fail_on_valid(arguments, OPTION_FAIL_ON) || !report_format(arguments, FORMAT, &format))
        return STATUS_USAGE;
    gpuvet_host host = host_at(option_value(arguments, ROOT));
    gpuvet_check_options request = judging_options(arguments, &host);
    request.flags |= (option_value(arguments, NO_DEPS) ? GPUVET_CHECK_NO_DEPS : 0U) |
                     (option_value(arguments, BUILD) ? GPUVET_CHECK_BUILD : 0U) |
                     (option_value(arguments, DOWNLOAD) ? GPUVET_CHECK_DOWNLOAD : 0U);
    request.paths = arguments->operands;
    request.compatible_with = option_value(arguments, FOR);
    request.container_runtime = option_value(arguments, CONTAINER_RUNTIME);
    request.python = option_value(arguments, PYTHON);
    request.extras = arguments->values[EXTRA];
    request.groups = arguments->values[GROUP];
    request.into = option_value(arguments, INTO);
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_check(&request, &result);
    return finish_report(error, result, format);
}

const Command check_command = {
    "check",
    "Will this run on that machine? If not, why, and what fixes it?",
    {.value = "[PATH...]",
     "A PATH is a binary, folder, environment, wheel, conda package, archive or container image.",
     TAKES_PATH},
    options,
    "A PATH may also be a project: its folder, its lock, pyproject.toml, requirements file or "
    "environment.yml, a list that pip or conda printed, or a requirement such as torch==2.7.1.\n"
    "The PATH - reads an image, archive or lock from standard input.\n"
    "With no PATH, the active venv or conda environment is checked.\n"
    "With neither --gpu nor --on, the machine is this one.\n"
    "Exit status: 0 runs or jit; 1 partial, fails or cpu-only; 2 bad usage or input; 3 unknown.",
    run,
    .reads_config = true,
};
