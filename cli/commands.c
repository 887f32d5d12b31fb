// The commands, and the options that they share.
#include "cli.h"

const Command *const commands[] = {&check_command,   &run_command,
                                   &fix_command,     &pick_command,
                                   &inspect_command, &diff_command,
                                   &facts_command,   &find_command,
                                   &devices_command, &machine_command,
                                   &stamp_command,   &show_command,
                                   &explain_command, NULL};

const Option json_option = {"json", NULL, "print the result as JSON"};
const Option help_option = {"help", NULL, "print the help", .letter = 'h'};
const Option config_option = {"config", "FILE",
                              "take options from this TOML file; default: [tool.gpuvet] of "
                              "./pyproject.toml",
                              TAKES_PATH};
const Option no_config_option = {"no-config", NULL, "take no options from a file"};
const Option version_option = {"version", NULL, "print gpuvet's version"};

const Option *next_option(const Command *command, const Option *option)
{
    if (option == &help_option)
        return NULL;
    if (option == &json_option)
        return &help_option;
    if (option == &config_option)
        return &no_config_option;
    if (option == &no_config_option)
        return &json_option;
    const Option *next = option ? option + 1 : command->options;
    return next->name ? next : command->reads_config ? &config_option : &json_option;
}
