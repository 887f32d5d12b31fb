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

static const Choice formats[] = {
    {"text", GPUVET_FORMAT_TEXT},
    {"json", GPUVET_FORMAT_JSON},
    {"markdown", GPUVET_FORMAT_MARKDOWN},
    {"html", GPUVET_FORMAT_HTML},
    {0},
};
static const Choice cpus[] = {{"x86_64"}, {"aarch64"}, {0}};
static const Choice passing_verdicts[] = {{"jit"}, {0}};

static const Option options[] = {
    [GPU] =
        {"gpu", "NAME",
         "H100, \"RTX 5090\", MI300X, 8.6, sm_86, gfx90a or aws:p5; repeat it, or list with , or ;",
         .repeats = true},
    [DRIVER] = {"driver", "VERSION",
                "NVIDIA's: 570, 570.86.15 or a CUDA level (12.8); default: any"},
    [MIN_DRIVER] = {"min-driver", "VERSION", "this driver, or each GPU's first if that is newer"},
    [GLIBC] = {"glibc", "VERSION", "the C library of the machine, such as 2.28"},
    [CPU] = {"cpu", "CPU", "the processor of the machine:", .choices = cpus},
    [ON] = {"on", "FILE", "saved machines, pasted tool output, a folder of them, or -; repeat it",
            TAKES_PATH, .repeats = true},
    [STRICT] = {"strict", NULL, "for your own builds: every container of kernels must load"},
    [FAIL_ON] = {"fail-on", "jit", "exit 1 when the driver must compile PTX",
                 .choices = passing_verdicts},
    [IGNORE] = {"ignore", "RULE[:GLOB]",
                "waive a rule, everywhere or for matching files; repeatable", TAKES_RULE,
                .repeats = true},
    [NO_DEPS] = {"no-deps", NULL, "do not resolve libraries or symbols"},
    [INTO] = {"into", "ENV", "judge the packages together, as if installed in ENV", TAKES_FOLDER},
    [ROOT] = {"root", "DIR", "read PATH inside an unpacked image or sysroot", TAKES_FOLDER},
    [FOR] = {"for", "cuda=X,cudnn=Y", "only: is this library compatible with those versions?"},
    [FORMAT] = {"format", "FORMAT", "print the result as:", .choices = formats},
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
    const char *fail_on = option_value(arguments, FAIL_ON);
    if (fail_on && strcasecmp(fail_on, "jit") != 0)
        return complain("--fail-on takes only 'jit'; worse verdicts always fail");
    int format = arguments->json ? GPUVET_FORMAT_JSON : GPUVET_FORMAT_TEXT;
    if (!option_choice(arguments, FORMAT, &format))
        return STATUS_USAGE;
    if (arguments->json && format != GPUVET_FORMAT_JSON)
        return complain("give --json or --format, not both");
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
    bool json = format == GPUVET_FORMAT_JSON;
    return error || json || format == GPUVET_FORMAT_TEXT
               ? finish(error, result, json, status)
               : finish_report(result, (gpuvet_format)format, status);
}

const Command check_command = {
    "check",
    "Will this run on that machine? If not, why, and what fixes it?",
    {.value = "[PATH...]",
     "A PATH is a binary, folder, environment, wheel, conda package, archive or container image.",
     TAKES_PATH},
    options,
    "With no PATH, the active venv or conda environment is checked.\n"
    "With neither --gpu nor --on, the machine is this one.\n"
    "Exit status: 0 runs or jit; 1 partial, fails or cpu-only; 2 bad usage or input; 3 unknown.",
    run,
};
