#include <string.h>

#include "cli.h"

enum { HELP_COLUMN = 24, LINE_WIDTH = 100 };

static void append(Phrase *phrase, const char *text)
{
    size_t length = strlen(phrase->text);
    snprintf(phrase->text + length, sizeof phrase->text - length, "%s", text);
}

Phrase choices_phrase(const Choice *choices)
{
    Phrase phrase = {""};
    for (const Choice *choice = choices; choice->name; choice++) {
        if (choice != choices)
            append(&phrase, choice[1].name ? ", " : " or ");
        append(&phrase, choice->name);
    }
    return phrase;
}

Phrase help_phrase(const Option *option)
{
    Phrase phrase = {""};
    append(&phrase, option->help);
    if (option->help[strlen(option->help) - 1] == ':') {
        append(&phrase, " ");
        append(&phrase, choices_phrase(option->choices).text);
    }
    return phrase;
}

// The cursor is at `margin`, where each further line begins too.
static void print_wrapped(const char *text, int margin)
{
    for (int column = margin; *text;) {
        int length = (int)strcspn(text, " \n");
        if (column > margin && (text[-1] == '\n' || column + 1 + length > LINE_WIDTH))
            column = printf("\n%*s", margin, "") - 1;
        column += printf("%s%.*s", column > margin ? " " : "", length, text);
        text += length + (text[length] != '\0');
    }
    putchar('\n');
}

static void print_option(const Option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    printf("%*s", width < HELP_COLUMN ? HELP_COLUMN - width : 1, "");
    print_wrapped(help_phrase(option).text, HELP_COLUMN);
}

void print_help(const Command *command)
{
    const char *operands = command->operands.value;
    printf("Usage: gpuvet %s [OPTIONS]%s%s\n\n%s\n\n", command->name, operands ? " " : "",
           operands ? operands : "", command->summary);
    for (const Option *option = NULL; (option = next_option(command, option));)
        print_option(option);
    putchar('\n');
    if (operands)
        print_wrapped(help_phrase(&command->operands).text, 0);
    print_wrapped(command->notes, 0);
}

void print_usage(FILE *out)
{
    fputs("Usage: gpuvet COMMAND [OPTIONS]\n\n", out);
    for (const Command *const *command = commands; *command; command++)
        fprintf(out, "  %-9s%s\n", (*command)->name, (*command)->summary);
    fputs("\nExample: gpuvet check libtorch_cuda.so --gpu V100 --driver 535\n"
          "More:    gpuvet COMMAND --help, gpuvet --version\n",
          out);
}
