// Reads the options of a command line that has been parsed.
#include <string.h>
#include <strings.h>

#include "cli.h"

const char *option_value(const Arguments *arguments, int option)
{
    return arguments->values[option][0];
}

bool option_choice(const Arguments *arguments, int option, int *meaning)
{
    const char *value = option_value(arguments, option);
    if (!value)
        return true;
    const Option *described = &arguments->command->options[option];
    for (const Choice *choice = described->choices; choice->name; choice++)
        if (strcasecmp(value, choice->name) == 0) {
            *meaning = choice->meaning;
            return true;
        }
    complain("--%s takes %s", described->name, choices_phrase(described->choices).text);
    return false;
}

const Choice cpu_choices[] = {{"x86_64"}, {"aarch64"}, {0}};
const Choice passing_verdicts[] = {{"jit"}, {0}};

bool is_fail_on_valid(const Arguments *arguments, int option)
{
    const char *verdict = option_value(arguments, option);
    if (!verdict || strcasecmp(verdict, passing_verdicts[0].name) == 0)
        return true;
    complain("--fail-on takes only 'jit'; worse verdicts always fail");
    return false;
}

const Choice report_formats[] = {
    {"text", GPUVET_FORMAT_TEXT},
    {"json", GPUVET_FORMAT_JSON},
    {"markdown", GPUVET_FORMAT_MARKDOWN},
    {"html", GPUVET_FORMAT_HTML},
    {"sarif", GPUVET_FORMAT_SARIF},
    {"junit", GPUVET_FORMAT_JUNIT},
    {0},
};

bool report_format(const Arguments *arguments, int option, gpuvet_format *format)
{
    int choice = arguments->json ? GPUVET_FORMAT_JSON : GPUVET_FORMAT_TEXT;
    if (!option_choice(arguments, option, &choice))
        return false;
    *format = (gpuvet_format)choice;
    if (!arguments->json || choice == GPUVET_FORMAT_JSON)
        return true;
    complain("give --json or --format, not both");
    return false;
}

const Option *option_named(const Command *command, const char *name)
{
    for (const Option *option = command->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

static bool has_flag(const Arguments *arguments, const char *name)
{
    const Option *option = option_named(arguments->command, name);
    return option && arguments->values[option - arguments->command->options][0];
}

gpuvet_check_options judging_options(const Arguments *arguments, const gpuvet_host *host)
{
    return (gpuvet_check_options){
        .size = sizeof(gpuvet_check_options),
        .flags = (option_value(arguments, OPTION_STRICT) ? GPUVET_CHECK_STRICT : 0U) |
                 (has_flag(arguments, "isolated") ? GPUVET_CHECK_ISOLATED : 0U) |
                 (option_value(arguments, OPTION_FAIL_ON) ? GPUVET_CHECK_FAIL_ON_JIT : 0U) |
                 (has_flag(arguments, "verbose") ? GPUVET_CHECK_VERBOSE : 0U),
        .gpus = arguments->values[OPTION_GPU],
        .driver = option_value(arguments, OPTION_DRIVER),
        .min_driver = option_value(arguments, OPTION_MIN_DRIVER),
        .ignore = arguments->values[OPTION_IGNORE],
        .on = arguments->values[OPTION_ON],
        .glibc = option_value(arguments, OPTION_GLIBC),
        .cpu = option_value(arguments, OPTION_CPU),
        .host = host,
        .packages = arguments->values[OPTION_PACKAGE],
        .profiles = arguments->values[OPTION_PROFILES],
    };
}
