#include "cli.h"

enum { REDACT };

static const Option options[] = {
    [REDACT] = {"redact", NULL, "leave out host names and UUIDs"},
    {0},
};

static int run(const Arguments *arguments)
{
    gpuvet_host host = host_at(NULL);
    gpuvet_machine_options request = {
        .size = sizeof request,
        .flags = option_value(arguments, REDACT) ? GPUVET_MACHINE_REDACT : 0U,
        .files = arguments->operands,
        .host = &host,
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_machine(&request, &result);
    return finish(error, result, arguments->json, STATUS_OK);
}

const Command machine_command = {
    "machine",
    "Describe this machine, or a pasted one, in the form that `check --on` reads",
    {.value = "[FILE...]",
     "A FILE holds a saved machine, or the output of nvidia-smi, rocminfo, deviceQuery, "
     "collect_env, "
     "`scontrol show nodes` or `kubectl get nodes -o json`. It may be a folder, or - for standard "
     "input.",
     TAKES_PATH},
    options,
    "Save with --json.",
    run,
};
