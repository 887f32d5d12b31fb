#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

enum {
    GPU,
    DRIVER,
    MIN_DRIVER,
    GLIBC,
    CPU,
    ON,
    STRICT,
    FAIL_ON,
    IGNORE,
    NO_DEPS,
    INTO,
    FOR,
    ROOT,
    FORMAT
};

static const Option options[] = {
    [GPU] = {"gpu", "NAME",
             "H100, \"RTX 5090\", MI300X, 8.6, gfx942 or aws:p5; repeat, or list with , or ;"},
    [DRIVER] = {"driver", "VERSION", "570, 570.86.15 or a CUDA level (12.8); default: any driver"},
    [MIN_DRIVER] = {"min-driver", "VERSION", "this driver, or each GPU's first if that is newer"},
    [GLIBC] = {"glibc", "VERSION", "the C library of the machine, such as 2.28"},
    [CPU] = {"cpu", "CPU", "x86_64 or aarch64"},
    [ON] = {"on", "FILE", "saved machines, pasted tool output, a folder of them, or -; repeat it"},
    [STRICT] = {"strict", NULL, "for your own builds: every container of kernels must load"},
    [FAIL_ON] = {"fail-on", "jit", "exit 1 when the driver must compile PTX"},
    [IGNORE] = {"ignore", "RULE[:GLOB]", "waive a rule, everywhere or for matching files"},
    [NO_DEPS] = {"no-deps", NULL, "do not resolve libraries or symbols"},
    [INTO] = {"into", "ENV", "judge the packages together, as if installed in ENV"},
    [ROOT] = {"root", "DIR", "read PATH inside an unpacked image or sysroot"},
    [FOR] = {"for", "cuda=X,cudnn=Y", "only: is this library compatible with those versions?"},
    [FORMAT] = {"format", "FORMAT", "text, json, markdown or html"},
    {0},
};

static bool any_result_is(const gpuvet_value *root, const char *verdict)
{
    const gpuvet_value *results = gpuvet_value_member(root, "results");
    for (size_t i = 0; i < gpuvet_value_count(results); i++) {
        const gpuvet_value *result = gpuvet_value_item(results, i);
        if (strcmp(gpuvet_value_string(gpuvet_value_member(result, "verdict")), verdict) == 0)
            return true;
    }
    return false;
}

static int status_of(const gpuvet_value *root, bool fail_on_jit)
{
    if (any_result_is(root, "fails") || any_result_is(root, "partial") ||
        any_result_is(root, "cpu-only") || (fail_on_jit && any_result_is(root, "jit")))
        return STATUS_PROBLEM;
    return any_result_is(root, "unknown") ? STATUS_UNKNOWN : STATUS_OK;
}

static const NamedFormat formats[] = {
    {"text", GPUVET_FORMAT_TEXT},
    {"json", GPUVET_FORMAT_JSON},
    {"markdown", GPUVET_FORMAT_MARKDOWN},
    {"html", GPUVET_FORMAT_HTML},
    {0},
};

static int finish_report(gpuvet_result *result, gpuvet_format format, int status)
{
    char *text;
    gpuvet_error *error = gpuvet_result_render(result, format, &text);
    if (error)
        return finish(error, result, false, status);
    fputs(text, stdout);
    free(text);
    gpuvet_result_free(result);
    return status;
}

static int run(const Arguments *arguments)
{
    const char *fail_on = option_value(arguments, FAIL_ON),
               *format_name = option_value(arguments, FORMAT);
    if (fail_on && strcasecmp(fail_on, "jit") != 0)
        return complain("--fail-on takes only 'jit'; worse verdicts always fail");
    gpuvet_format format = GPUVET_FORMAT_TEXT;
    if (format_name && !parse_format(formats, format_name, &format))
        return complain("--format takes %s", options[FORMAT].help);
    gpuvet_host host = host_at(option_value(arguments, ROOT));
    gpuvet_check_options request = {
        .size = sizeof request,
        .flags = (option_value(arguments, STRICT) ? GPUVET_CHECK_STRICT : 0U) |
                 (option_value(arguments, NO_DEPS) ? GPUVET_CHECK_NO_DEPS : 0U),
        .paths = arguments->operands,
        .gpus = arguments->values[GPU],
        .driver = option_value(arguments, DRIVER),
        .min_driver = option_value(arguments, MIN_DRIVER),
        .ignore = arguments->values[IGNORE],
        .on = arguments->values[ON],
        .glibc = option_value(arguments, GLIBC),
        .cpu = option_value(arguments, CPU),
        .host = &host,
        .compatible_with = option_value(arguments, FOR),
        .into = option_value(arguments, INTO),
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_check(&request, &result);
    int status = status_of(gpuvet_result_root(result), fail_on != NULL);
    bool json = arguments->json || format == GPUVET_FORMAT_JSON;
    return error || json || format == GPUVET_FORMAT_TEXT ? finish(error, result, json, status)
                                                         : finish_report(result, format, status);
}

const Command check_command = {
    "check",
    "[PATH...]",
    "Will this run on that machine? If not, why, and what fixes it?",
    options,
    "A PATH is a binary, folder, environment, wheel, conda package, archive or container image.\n"
    "With no PATH, the active venv or conda environment is checked.\n"
    "With neither --gpu nor --on, the machine is this one.\n"
    "Exit status: 0 runs or jit; 1 partial, fails or cpu-only; 2 wrong usage or an unreadable "
    "PATH;\n"
    "3 unknown.",
    run,
};
