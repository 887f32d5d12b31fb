#include "manual.h"

static const char opening[] =
    "# Only the first word names the command: a later one may be a file called `show`.\n"
    "function __gpuvet_command_is\n"
    "    set -l words (commandline -opc)\n"
    "    test \"$words[2]\" = \"$argv[1]\"\n"
    "end\n\n"
    "complete -c gpuvet -f\n";

static void begin_line(const char *command)
{
    printf("complete -c gpuvet -n '__gpuvet_command_is %s'", command);
}

static void end_line(const char *description)
{
    fputs(" -d '", stdout);
    print_escaped(description, "\\'", "\\");
    puts("'");
}

static void print_offers(const Option *option)
{
    fputs(option->takes == TAKES_PATH ? " -F" : " -f", stdout);
    if (option->takes == TAKES_FOLDER)
        fputs(" -a '(__fish_complete_directories)'", stdout);
    if (offers_words(option)) {
        fputs(" -a '", stdout);
        print_words(option);
        putchar('\'');
    }
}

static void print_option(const char *command, const Option *option)
{
    begin_line(command);
    printf(" -l %s", option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (option->value) {
        fputs(" -r", stdout);
        print_offers(option);
    }
    end_line(help_phrase(option).text);
}

void print_fish_completion(void)
{
    fputs(opening, stdout);
    print_option("", &help_option);
    print_option("", &version_option);
    for (const Command *const *each = commands; *each; each++) {
        const Command *command = *each;
        begin_line("");
        printf(" -a %s", command->name);
        end_line(command->summary);
        for (const Option *option = NULL; (option = next_option(command, option));)
            print_option(command->name, option);
        begin_line(command->name);
        print_offers(&command->operands);
        putchar('\n');
    }
}
