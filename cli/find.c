#include <stdlib.h>

#include "cli.h"

enum { FOR, PATH, PREFER, ROOT, FORMAT };

const Choice component_choices[] = {
    {"cuda"},   {"cudart"},   {"nvcc"},     {"cublas"}, {"cublaslt"}, {"cufft"},
    {"curand"}, {"cusolver"}, {"cusparse"}, {"cupti"},  {"nvrtc"},    {"nvjitlink"},
    {"cudnn"},  {"nccl"},     {"tensorrt"}, {"driver"}, {"rocm"},     {0},
};

static const Choice formats[] = {
    {"text", GPUVET_FORMAT_TEXT},
    {"json", GPUVET_FORMAT_JSON},
    {"shell", GPUVET_FORMAT_SHELL},
    {"cmake", GPUVET_FORMAT_CMAKE},
    {"tensorflow", GPUVET_FORMAT_TENSORFLOW},
    {0},
};

static const Option options[] = {
    [FOR] = {"for", "cuda=X,cudnn=Y", "the newest copies that fit these versions"},
    [PATH] = {"path", "DIR", "look only under DIR; repeatable", TAKES_FOLDER, .repeats = true},
    [PREFER] = {"prefer", "DIR",
                "look under DIR first, and elsewhere if nothing there fits; repeatable",
                TAKES_FOLDER, .repeats = true},
    [ROOT] = {"root", "DIR", "search an unpacked image or sysroot", TAKES_FOLDER},
    [FORMAT] = {"format", "FORMAT", "print the result as:", .choices = formats},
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
    int format = arguments->json ? GPUVET_FORMAT_JSON : GPUVET_FORMAT_TEXT;
    if (!option_choice(arguments, FORMAT, &format))
        return STATUS_USAGE;
    // TensorFlow's format also chooses how to search, so it goes with --json.
    if (arguments->json && format != GPUVET_FORMAT_JSON && format != GPUVET_FORMAT_TENSORFLOW)
        return complain("give --json or --format, not both");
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
    return error || json || format == GPUVET_FORMAT_TEXT
               ? finish(error, result, json, status)
               : finish_for_build(result, (gpuvet_format)format, status);
}

const Command find_command = {
    "find",
    "Which CUDA, cuDNN, NCCL, TensorRT and ROCm are installed here, and which copy wins?",
    {.value = "[COMPONENT...]", "A COMPONENT is one of:", .choices = component_choices},
    options,
    "It may have a version: cudnn=9, 'nccl>=2.20'. A * marks each winner. Nothing is run or "
    "loaded.\n"
    "Exit status: 0 found; 1 a named component is absent; 2 wrong usage.",
    run,
};
