#include "cli.h"

enum { GPU, DRIVER, MIN_DRIVER, GLIBC, ON, STRICT, FAIL_ON, IGNORE, FORMAT };

static const Option options[] = {
    [GPU] = {"gpu", "NAME", "compare on these GPUs, named as for check; default: every known one",
             .repeats = true},
    [DRIVER] = {"driver", "VERSION", "only this driver counts; default: any"},
    [MIN_DRIVER] = {"min-driver", "VERSION", "older drivers do not count"},
    [GLIBC] = {"glibc", "VERSION", "systems with an older C library do not count"},
    [ON] = {"on", "FILE", "compare on these machines, as for check", TAKES_PATH, .repeats = true},
    [STRICT] = {"strict", NULL, "every container of kernels must load"},
    [FAIL_ON] = {"fail-on", "jit", "it is a loss when the driver must now compile PTX",
                 .choices = passing_verdicts},
    [IGNORE] = {"ignore", "RULE[:GLOB]", "waive a rule in both builds; repeatable", TAKES_RULE,
                .repeats = true},
    [FORMAT] = {"format", "FORMAT", "print the result as:", .choices = report_formats},
    {0},
};

static int run(const Arguments *arguments)
{
    const char *const *paths = arguments->operands;
    if (!paths[0] || !paths[1] || paths[2])
        return complain("diff takes two paths, OLD and NEW");
    gpuvet_format format;
    if (!is_fail_on_valid(arguments, FAIL_ON) || !report_format(arguments, FORMAT, &format))
        return STATUS_USAGE;
    gpuvet_host host = host_at(NULL);
    gpuvet_diff_options request = {
        .size = sizeof request,
        .old_path = paths[0],
        .new_path = paths[1],
        .host = &host,
        .flags = (option_value(arguments, STRICT) ? GPUVET_CHECK_STRICT : 0U) |
                 (option_value(arguments, FAIL_ON) ? GPUVET_CHECK_FAIL_ON_JIT : 0U),
        .gpus = arguments->values[GPU],
        .driver = option_value(arguments, DRIVER),
        .min_driver = option_value(arguments, MIN_DRIVER),
        .glibc = option_value(arguments, GLIBC),
        .on = arguments->values[ON],
        .ignore = arguments->values[IGNORE],
    };
    gpuvet_result *result;
    gpuvet_error *error = gpuvet_diff(&request, &result);
    return finish_report(error, result, format);
}

const Command diff_command = {
    "diff",
    "Which GPUs, drivers or systems did a new build gain or lose?",
    {.value = "OLD NEW", "OLD and NEW are anything that `inspect` takes.", TAKES_PATH},
    options,
    "Exit status: 1 if a GPU was lost, or its lowest driver or the lowest glibc rose; 3 if that "
    "cannot be told.",
    run,
    .reads_config = true,
};
