#include "cli.h"

enum { KERNELS, CONTAINERS, TREE, ROOT };

static const Option options[] = {
    [KERNELS] = {"kernels", NULL, "list each kernel with its targets"},
    [CONTAINERS] = {"containers", NULL, "list each container with its entries"},
    [TREE] = {"tree", NULL, "show which copy of each library would load, and why"},
    [ROOT] = {"root", "DIR", "read PATH inside an unpacked image or sysroot", TAKES_FOLDER},
    {0},
};

static int run(const Arguments *arguments)
{
    gpuvet_host host = host_at(option_value(arguments, ROOT));
    gpuvet_inspect_options request = {
        .size = sizeof request,
        .flags = (option_value(arguments, KERNELS) ? GPUVET_INSPECT_KERNELS : 0U) |
                 (option_value(arguments, CONTAINERS) ? GPUVET_INSPECT_CONTAINERS : 0U) |
                 (option_value(arguments, TREE) ? GPUVET_INSPECT_TREE : 0U),
        .host = &host,
        .paths = arguments->operands,
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_inspect(&request, &result);
    return finish(error, result, arguments->json, STATUS_OK);
}

const Command inspect_command = {
    "inspect",
    "What was this built with, which GPUs does it cover, what does it need?",
    {.value = "PATH...",
     "A PATH is a shared library, program, .o, .a, .fatbin, .cubin, .ptx, folder, environment, "
     "wheel, conda package, zip, tar, .deb or container image.",
     TAKES_PATH},
    options,
    "Nothing is run or loaded.",
    run,
};
