// getopt_long is not used: it accepts abbreviations, which each new option could break.
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

static void add_value(const char **values, const char *value)
{
    while (*values)
        values++;
    *values = value;
}

// `attached` is set to the value in --name=VALUE or -nVALUE, or else to NULL.
static const Option *find_option(const Command *command, const char *word, const char **attached)
{
    bool is_long = word[1] == '-';
    size_t length = strcspn(word + 2, "=");
    for (const Option *option = NULL; (option = next_option(command, option));) {
        if (!is_long && word[1] == option->letter) {
            *attached = word[2] ? word + 2 : NULL;
            return option;
        }
        if (is_long && strlen(option->name) == length && !strncmp(word + 2, option->name, length)) {
            *attached = word[2 + length] ? word + 3 + length : NULL;
            return option;
        }
    }
    return NULL;
}

static int refuse_unknown(const Command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    size_t length = strcspn(name, "=");
    for (const Option *option = NULL; (option = next_option(command, option));)
        if (length > 1 && strncasecmp(name, option->name, length) == 0)
            return complain("unknown option %s; did you mean --%s?", word, option->name);
    return complain("unknown option %s; see `gpuvet %s --help`", word, command->name);
}

static int record(Arguments *arguments, const Option *option, const char *value)
{
    if (option->value && !value)
        return complain("--%s needs a value", option->name);
    if (!option->value && value)
        return complain("--%s takes no value", option->name);
    bool *flag = option == &json_option        ? &arguments->json
                 : option == &help_option      ? &arguments->help
                 : option == &no_config_option ? &arguments->no_config
                                               : NULL;
    if (flag) {
        *flag = true;
        return STATUS_OK;
    }
    const char **values = option == &config_option
                              ? &arguments->config
                              : arguments->values[option - arguments->command->options];
    if (value && values[0] && !option->repeats)
        return complain("give --%s once, as in --%s %s", option->name, option->name, option->value);
    add_value(values, value ? value : "");
    return STATUS_OK;
}

static int parse(char **words, Arguments *arguments)
{
    const char **operand = arguments->operands;
    for (bool options_ended = false; *words;) {
        const char *word = *words++, *value;
        if (options_ended || word[0] != '-' || !word[1]) {
            *operand++ = word;
            arguments->operands_before_dashes += !options_ended;
            options_ended |= arguments->command->takes_command;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            const Option *option = find_option(arguments->command, word, &value);
            if (!option)
                return refuse_unknown(arguments->command, word);
            if (option->value && !value && *words)
                value = *words++;
            if (record(arguments, option, value) != STATUS_OK)
                return STATUS_USAGE;
        }
    }
    return STATUS_OK;
}

static int run_with_config(Arguments *arguments)
{
    int status = arguments->command->reads_config ? take_config(arguments) : STATUS_OK;
    if (status == STATUS_OK) {
        status = arguments->command->run(arguments);
        if (status == STATUS_USAGE)
            point_to_config(arguments);
    }
    free_config(arguments);
    return status;
}

int parse_and_run(const Command *command, int argc, char **argv)
{
    // No list can be longer than the arguments.
    const char **room = calloc((size_t)argc * (MAX_OPTIONS + 1), sizeof *room);
    if (!room)
        return complain("out of memory");
    Arguments arguments = {command, room};
    for (size_t i = 0; i < MAX_OPTIONS; i++)
        arguments.values[i] = room + (i + 1) * (size_t)argc;
    int status = parse(argv + 1, &arguments);
    if (status == STATUS_OK && arguments.help)
        print_help(command);
    else if (status == STATUS_OK)
        status = run_with_config(&arguments);
    free(room);
    return status;
}
