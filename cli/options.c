// Reads the options of a command line that has been parsed.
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
