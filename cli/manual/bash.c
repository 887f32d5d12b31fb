// It needs only bash, not the bash-completion package.
#include "manual.h"

static const char opening[] = "# shellcheck shell=bash\n"
                              "_gpuvet() {\n"
                              "    local word=$2 previous=$3 command=${COMP_WORDS[1]} words=\n"
                              "    # bash splits --name=value into three words.\n"
                              "    [[ ${COMP_WORDS[COMP_CWORD]} == = ]] && word=\n"
                              "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                              "    ((COMP_CWORD == 1)) && command=\n"
                              "    case \"$command $previous $word\" in\n";
static const char closing[] = "    esac\n"
                              "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                              "}\n"
                              "complete -F _gpuvet gpuvet\n";

static void print_action(const Option *option)
{
    if (offers_words(option)) {
        fputs("words='", stdout);
        print_words(option);
        fputs("' ", stdout);
    } else if (option->takes != TAKES_TEXT) {
        printf("compopt -o %s ", option->takes == TAKES_PATH ? "default" : "dirnames");
    }
    puts(";;");
}

static void print_command(const Command *command)
{
    for (const Option *option = NULL; (option = next_option(command, option));) {
        if (!option->value)
            continue;
        printf("    '%s --%s '*", command->name, option->name);
        if (option->letter)
            printf(" | '%s -%c '*", command->name, option->letter);
        fputs(") ", stdout);
        print_action(option);
    }
    printf("    '%s '*' -'*) words='", command->name);
    for (const Option *option = NULL; (option = next_option(command, option));)
        printf(" --%s", option->name);
    printf("' ;;\n    '%s '*) ", command->name);
    print_action(&command->operands);
}

void print_bash_completion(void)
{
    fputs(opening, stdout);
    for (const Command *const *command = commands; *command; command++)
        print_command(*command);
    printf("    ' '*' -'*) words='--%s --%s' ;;\n", help_option.name, version_option.name);
    fputs("    ' '*) words='", stdout);
    for (const Command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    printf("' ;;\n%s", closing);
}
