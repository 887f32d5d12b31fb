#include <string.h>

#include "cli.h"

static const Option options[] = {{0}};

static int run(const Arguments *arguments)
{
    const char *name = arguments->operands[0];
    if (name && arguments->operands[1])
        return complain("name one device, or none to list them all");
    gpuvet_host host = host_at(NULL);
    gpuvet_devices_options request = {
        .size = sizeof request,
        .name = name,
        .host = &host,
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_devices(&request, &result);
    const gpuvet_value *devices = gpuvet_value_member(gpuvet_result_root(result), "devices");
    const char *type =
        gpuvet_value_string(gpuvet_value_member(gpuvet_value_item(devices, 0), "type"));
    bool is_unknown = type && strcmp(type, "UNKNOWN") == 0;
    return finish(error, result, arguments->json, is_unknown ? STATUS_PROBLEM : STATUS_OK);
}

const Command devices_command = {
    "devices",
    "Which devices does a process see here, and which physical GPU is GPU:1?",
    {.value = "[NAME]", "A NAME is CPU, GPU:1, /device:GPU:1 or cuda:1."},
    options,
    "Exit status: 1 if there is no such device.",
    run,
};
