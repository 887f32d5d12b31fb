#include "cli.h"

enum {
    PYTHON = AFTER_MACHINE_OPTIONS,
    REQUIREMENT,
    EXTRA,
    GROUP,
    TORCH_BACKEND,
    DOWNLOAD,
    FAIL_ON,
    PROFILES
};

static const Option options[] = {
    MACHINE_OPTIONS(USUAL_GPU_HELP, USUAL_ON_HELP),
    [PYTHON] = {"python", "X.Y", "the Python that the wheels are for; default: 3.12"},
    [REQUIREMENT] = {"requirement", "FILE", "a requirements file or a project; repeatable",
                     TAKES_PATH, .repeats = true, .letter = 'r'},
    [EXTRA] = {"extra", "NAME", "for a project: install this extra; repeatable", .repeats = true},
    [GROUP] = {"group", "NAME", "for a project: install this dependency group; repeatable",
               .repeats = true},
    [TORCH_BACKEND] = {"torch-backend", "BUILD",
                       "take torch from PyTorch's index: auto, or such as cu126"},
    [DOWNLOAD] = {"download", NULL, "have uv resolve, and fetch the wheels that are not known"},
    [FAIL_ON] = {"fail-on", "jit", "pass over releases whose PTX the driver must compile",
                 .choices = passing_verdicts},
    [PROFILES] = {"profiles", "DIR", "package profiles of your own; repeatable", TAKES_FOLDER,
                  .repeats = true},
    {0},
};

static int run(const Arguments *arguments)
{
    if (!is_fail_on_valid(arguments, FAIL_ON))
        return STATUS_USAGE;
    gpuvet_host host = host_at(NULL);
    gpuvet_pick_options request = {
        .size = sizeof request,
        .flags = (option_value(arguments, DOWNLOAD) ? GPUVET_PICK_DOWNLOAD : 0U) |
                 (option_value(arguments, FAIL_ON) ? GPUVET_PICK_FAIL_ON_JIT : 0U),
        .requirements = arguments->operands,
        .gpus = arguments->values[OPTION_GPU],
        .driver = option_value(arguments, OPTION_DRIVER),
        .min_driver = option_value(arguments, OPTION_MIN_DRIVER),
        .glibc = option_value(arguments, OPTION_GLIBC),
        .cpu = option_value(arguments, OPTION_CPU),
        .on = arguments->values[OPTION_ON],
        .python = option_value(arguments, PYTHON),
        .profiles = arguments->values[PROFILES],
        .host = &host,
        .files = arguments->values[REQUIREMENT],
        .extras = arguments->values[EXTRA],
        .groups = arguments->values[GROUP],
        .torch_backend = option_value(arguments, TORCH_BACKEND),
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_pick(&request, &result);
    return finish(error, result, arguments->json, (int)gpuvet_result_status(result));
}

const Command pick_command = {
    "pick",
    "Which are the newest releases that run on that machine?",
    {.value = "REQUIREMENT...",
     "A REQUIREMENT is a package on PyPI, such as torch, 'torch<2.9' or 'jax[cuda12]'."},
    options,
    "It prints a requirements file. torch, vllm, JAX, TensorFlow, ONNX Runtime and CuPy need no "
    "network.\n"
    "With --download it tries at most 60 resolutions, and fetches at most 16 GiB.\n"
    "With neither --gpu nor --on, the machine is this one.\n"
    "Exit status: 0 if releases were found; 1 if none runs; 2 bad usage or input.",
    run,
    .reads_config = true,
};
