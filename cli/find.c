#include <stdlib.h>

#include "cli.h"

enum { FOR, PATH, PREFER, ROOT, FORMAT };

static const Option options[] = {
    [FOR] = {"for", "cuda=X,cudnn=Y", "the newest copies that fit these versions"},
    [PATH] = {"path", "DIR", "look only under DIR; repeatable"},
    [PREFER] = {"prefer", "DIR", "look under DIR first, and elsewhere if nothing there fits"},
    [ROOT] = {"root", "DIR", "search an unpacked image or sysroot"},
    [FORMAT] = {"format", "FORMAT", "text, json, shell, cmake or tensorflow"},
    {0},
};

static const NamedFormat formats[] = {
    {"text", GPUVET_FORMAT_TEXT},
    {"json", GPUVET_FORMAT_JSON},
    {"shell", GPUVET_FORMAT_SHELL},
    {"cmake", GPUVET_FORMAT_CMAKE},
    {"tensorflow", GPUVET_FORMAT_TENSORFLOW},
    {0},
};

static size_t count_of(const gpuvet_result *result, const char *key)
{
    return gpuvet_value_count(gpuvet_value_member(gpuvet_result_root(result), key));
}

// A build reads standard output, so whatever is wrong goes to standard error.
static int finish_for_build(gpuvet_result *result, gpuvet_format format, int status)
{
    const gpuvet_value *conflicts = gpuvet_value_member(gpuvet_result_root(result), "conflicts");
    for (size_t i = 0; status == STATUS_OK && i < gpuvet_value_count(conflicts); i++)
        complain("warning: %s", gpuvet_value_string(gpuvet_value_item(conflicts, i)));
    char *text;
    gpuvet_error *error =
        gpuvet_result_render(result, status == STATUS_OK ? format : GPUVET_FORMAT_TEXT, &text);
    if (error)
        return finish(error, result, false, status);
    fputs(text, status == STATUS_OK ? stdout : stderr);
    free(text);
    gpuvet_result_free(result);
    return status;
}

static int run(const Arguments *arguments)
{
    gpuvet_format format = GPUVET_FORMAT_TEXT;
    const char *format_name = option_value(arguments, FORMAT);
    if (format_name && !parse_format(formats, format_name, &format))
        return complain("--format takes %s", options[FORMAT].help);
    if (arguments->values[FOR][0] && arguments->values[FOR][1])
        return complain("give --for once, as in --for cuda=12,cudnn=9");
    gpuvet_host host = host_at(option_value(arguments, ROOT));
    gpuvet_find_options request = {
        .size = sizeof request,
        .flags = format == GPUVET_FORMAT_TENSORFLOW ? GPUVET_FIND_AS_TENSORFLOW : 0U,
        .host = &host,
        .components = arguments->operands,
        .compatible_with = option_value(arguments, FOR),
        .paths = arguments->values[PATH],
        .prefer = arguments->values[PREFER],
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_find(&request, &result);
    int status = count_of(result, "missing") ? STATUS_PROBLEM : STATUS_OK;
    bool json = arguments->json || format == GPUVET_FORMAT_JSON;
    return error || json || format == GPUVET_FORMAT_TEXT ? finish(error, result, json, status)
                                                         : finish_for_build(result, format, status);
}

const Command find_command = {
    "find",
    "[COMPONENT...]",
    "Which CUDA, cuDNN, NCCL and TensorRT are installed here, and which copy wins?",
    options,
    "A COMPONENT is cuda, cudart, nvcc, cublas, cublaslt, cufft, curand, cusolver, cusparse, "
    "cupti,\n"
    "nvrtc, nvjitlink, cudnn, nccl, tensorrt or driver, with or without a version: cudnn=9,\n"
    "'nccl>=2.20'. A * marks each winner. Nothing is run or loaded.\n"
    "Exit status: 0 found; 1 a named component is absent; 2 wrong usage.",
    run,
};
