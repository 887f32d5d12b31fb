#include <getopt.h>
#include <stdlib.h>
#include <strings.h>

#include "cli.h"

enum { FIRST_OPTION = 256, JSON_OPTION = FIRST_OPTION + MAX_OPTIONS, HELP_COLUMN = 24 };

static void print_option(const Option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s%s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", option->help);
}

static int print_help(const Command *command)
{
    printf("Usage: gpuvet %s [OPTIONS] %s\n\n%s\n\n", command->name, command->operands,
           command->summary);
    for (const Option *option = command->options; option->name; option++)
        print_option(option);
    print_option(&(Option){"json", NULL, "print the result as JSON"});
    print_option(&(Option){"help", NULL, "print this help"});
    printf("\n%s\n", command->notes);
    return STATUS_OK;
}

static void add_value(const char **values, const char *value)
{
    while (*values)
        values++;
    *values = value ? value : "";
}

static int parse(const Command *command, int argc, char **argv, Arguments *arguments)
{
    struct option table[MAX_OPTIONS + 3] = {{"json", no_argument, NULL, JSON_OPTION},
                                            {"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < MAX_OPTIONS && command->options[i].name; i++)
        table[i + 2] = (struct option){command->options[i].name,
                                       command->options[i].value ? required_argument : no_argument,
                                       NULL, FIRST_OPTION + i};
    char letters[2 * MAX_OPTIONS + sizeof ":h"] = ":h", *end = letters + 2;
    for (const Option *option = command->options; option->name; option++)
        if (option->letter)
            end += sprintf(end, option->value ? "%c:" : "%c", option->letter);
    opterr = 0;
    for (int found; (found = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        for (int i = 0; command->options[i].name; i++)
            found = found == command->options[i].letter ? FIRST_OPTION + i : found;
        if (found == ':')
            return complain("%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt > 0 && optopt < FIRST_OPTION)
            return complain("unknown option -%c; see `gpuvet %s --help`", optopt, command->name);
        if (found == '?')
            return complain("unknown option %s; see `gpuvet %s --help`", argv[optind - 1],
                            command->name);
        if (found == 'h')
            arguments->help = true;
        else if (found == JSON_OPTION)
            arguments->json = true;
        else
            add_value(arguments->values[found - FIRST_OPTION], optarg);
    }
    arguments->operands = (const char *const *)argv + optind;
    return STATUS_OK;
}

int run_command(const Command *command, int argc, char **argv)
{
    // No option can have more values than there are arguments.
    const char **room = calloc((size_t)argc * MAX_OPTIONS, sizeof *room);
    if (!room)
        return complain("out of memory");
    Arguments arguments = {0};
    for (size_t i = 0; i < MAX_OPTIONS; i++)
        arguments.values[i] = room + i * (size_t)argc;
    int status = parse(command, argc, argv, &arguments);
    if (status == STATUS_OK)
        status = arguments.help ? print_help(command) : command->run(&arguments);
    free(room);
    return status;
}

const char *option_value(const Arguments *arguments, int option)
{
    const char *last = NULL;
    for (const char **value = arguments->values[option]; *value; value++)
        last = *value;
    return last;
}

bool parse_format(const NamedFormat *formats, const char *name, gpuvet_format *format)
{
    for (; formats->name; formats++)
        if (strcasecmp(name, formats->name) == 0) {
            *format = formats->format;
            return true;
        }
    return false;
}
