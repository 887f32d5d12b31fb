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

// Empty if the command has no such option.
static const char *const *values_of(const Arguments *arguments, const char *name)
{
    static const char *const none[] = {NULL};
    const Option *option = option_named(arguments->command, name);
    return option ? arguments->values[option - arguments->command->options] : none;
}

gpuvet_check_options judging_options(const Arguments *arguments, const gpuvet_host *host)
{
    return (gpuvet_check_options){
        .size = sizeof(gpuvet_check_options),
        .flags = (*values_of(arguments, "strict") ? GPUVET_CHECK_STRICT : 0U) |
                 (*values_of(arguments, "isolated") ? GPUVET_CHECK_ISOLATED : 0U) |
                 (*values_of(arguments, "fail-on") ? GPUVET_CHECK_FAIL_ON_JIT : 0U) |
                 (*values_of(arguments, "verbose") ? GPUVET_CHECK_VERBOSE : 0U),
        .gpus = values_of(arguments, "gpu"),
        .driver = *values_of(arguments, "driver"),
        .min_driver = *values_of(arguments, "min-driver"),
        .ignore = values_of(arguments, "ignore"),
        .on = values_of(arguments, "on"),
        .glibc = *values_of(arguments, "glibc"),
        .cpu = *values_of(arguments, "cpu"),
        .host = host,
        .packages = values_of(arguments, "package"),
        .profiles = values_of(arguments, "profiles"),
    };
}
