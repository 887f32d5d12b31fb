// The lines are specifications for _arguments; zshcompsys(1) has their grammar.
#include "manual.h"

static void print_text(const char *text)
{
    print_escaped(text, "'\\''", "\\[]:");
}

static void print_value(const Option *option)
{
    putchar(':');
    print_text(option->value);
    if (offers_words(option)) {
        fputs(":(", stdout);
        print_words(option);
        putchar(')');
    } else if (option->takes == TAKES_TEXT) {
        fputs(":_guard \"^-*\" value", stdout); // offers nothing, and lets options through
    } else {
        fputs(option->takes == TAKES_PATH ? ":_files" : ":_path_files -/", stdout);
    }
}

static void print_spelling(const Option *option, bool is_short)
{
    printf(" \\\n        '%s", option->repeats ? "*" : "");
    if (is_short)
        printf("-%c%s[", option->letter, option->value ? "+" : "");
    else
        printf("--%s%s[", option->name, option->value ? "=" : "");
    print_text(help_phrase(option).text);
    putchar(']');
    if (option->value)
        print_value(option);
    putchar('\'');
}

static void print_command(const Command *command)
{
    printf("%s)\n    _arguments -S", command->name);
    for (const Option *option = NULL; (option = next_option(command, option));) {
        print_spelling(option, false);
        if (option->letter)
            print_spelling(option, true);
    }
    if (command->operands.value) {
        fputs(" \\\n        '*", stdout);
        print_value(&command->operands);
        putchar('\'');
    }
    puts("\n    ;;");
}

void print_zsh_completion(void)
{
    puts("#compdef gpuvet\n\n"
         "if ((CURRENT == 2)); then\n"
         "    local -a subcommands=(");
    for (const Command *const *command = commands; *command; command++) {
        printf("        '%s:", (*command)->name);
        print_text((*command)->summary);
        puts("'");
    }
    fputs("    )\n    _arguments", stdout);
    print_spelling(&help_option, false);
    print_spelling(&version_option, false);
    puts(" \\\n        ':command:{_describe command subcommands}'\n"
         "    return\n"
         "fi\n\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
    for (const Command *const *command = commands; *command; command++)
        print_command(*command);
    puts("esac");
}
