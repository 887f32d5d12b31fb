#include "manual.h"

// tests/cli/interfaces/test_docs.py runs each command.
static const struct {
    const char *purpose, *command;
} examples[] = {
    {"Find out why an environment does not work on this machine:", "gpuvet check .venv"},
    {"Ask the same about another machine:", "gpuvet check .venv --gpu V100 --driver 535"},
    {"Look up an error:", "gpuvet explain \"no kernel image is available\""},
    {"Check a lock file before installing it:", "gpuvet check uv.lock --gpu A100 --driver 570"},
    {"Pin the newest torch that runs on an older machine:",
     "gpuvet pick torch --gpu V100 --driver 535 > requirements.txt"},
    {"Check your own wheels before a release:",
     "gpuvet check dist/*.whl --gpu A100,H100 --min-driver 525 --strict"},
    {"See whether a new build lost a GPU:", "gpuvet diff old.whl new.whl"},
    {"Check an image against every node of a Slurm cluster:",
     "scontrol show nodes | gpuvet check app.sif --on - --driver 570"},
    {"Save this machine, for `check --on` elsewhere:", "gpuvet machine --json > machine.json"},
    {"List the GPUs that a library has code for:", "gpuvet inspect libx.so"},
    {"Find a cuDNN that fits CUDA 12:", "gpuvet find cudnn --for cuda=12"},
};

// Each line of it becomes a paragraph.
static void print_text(const char *text)
{
    fputs("\\&", stdout); // so that a leading dot is not a request
    for (; *text; text++)
        switch (*text) {
        case '\n':
            fputs("\n.PP\n\\&", stdout);
            break;
        case '-':
            fputs("\\-", stdout);
            break;
        case '\\':
            fputs("\\e", stdout);
            break;
        case '\'':
            fputs("\\(aq", stdout);
            break;
        case '`':
            fputs("\\(ga", stdout);
            break;
        default:
            putchar(*text);
        }
}

static void print_between(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_text(text);
    fputs(after, stdout);
}

static void print_option(const Option *option)
{
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    print_between("\\fB\\-\\-", option->name, "\\fR");
    if (option->value)
        print_between(" \\fI", option->value, "\\fR");
    print_between("\n", help_phrase(option).text, "\n");
}

static void print_command(const Command *command)
{
    const Option *operands = &command->operands;
    printf(".SS gpuvet %s [OPTIONS]", command->name);
    if (operands->value)
        print_between(" ", operands->value, "");
    print_between("\n", command->summary, "\n");
    for (const Option *option = NULL; (option = next_option(command, option)) != &json_option;)
        print_option(option);
    if (operands->value)
        print_between(".PP\n", help_phrase(operands).text, "\n");
    print_between(".PP\n", command->notes, "\n");
}

static void print_examples(void)
{
    puts(".SH EXAMPLES");
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++) {
        print_between(".PP\n", examples[i].purpose, "\n");
        print_between(".RS 4\n.EX\n", examples[i].command, "\n.EE\n.RE\n");
    }
    puts(".nh"); // .EE turns hyphenation on again
}

void print_man_page(void)
{
    printf(".TH GPUVET 1 \"\" \"gpuvet %s\" \"User Commands\"\n", gpuvet_version());
    puts(".nh\n.ad l\n"
         ".SH NAME\n"
         "gpuvet \\- tell whether GPU software will run on a machine\n"
         ".SH SYNOPSIS\n"
         "\\fBgpuvet\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n"
         ".br\n"
         "\\fBgpuvet \\-\\-version\\fR\n"
         ".SH DESCRIPTION\n"
         "What was this GPU software built with, what does that machine have, and will they work\n"
         "together? gpuvet answers by reading the bytes. It runs nothing that it inspects, and\n"
         "needs no GPU.");
    print_examples();
    puts(".SH OPTIONS\n"
         "Options are spelled in full, before or after the operands; \\fB\\-\\-\\fR ends them.\n"
         "Every command takes these:");
    print_option(&json_option);
    print_option(&help_option);
    puts(".SH COMMANDS");
    for (const Command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH RULES\n"
         "Each finding names a rule. \\fBgpuvet explain\\fR \\fIRULE\\fR says more.");
    for (size_t i = 0; i < gpuvet_value_count(all_rules()); i++) {
        print_between(".TP\n\\fB", rule_field(i, "rule"), "\\fR\n");
        print_between("", rule_field(i, "summary"), "\n");
    }
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B NO_COLOR\nturns colour off\n"
         ".TP\n.B TMPDIR\nwhere large members of an archive are unpacked; default: /var/tmp\n"
         ".TP\n.BR VIRTUAL_ENV \", \" CONDA_PREFIX\nthe active environment\n"
         ".TP\n.B XDG_CACHE_HOME\nwhere \\-\\-download keeps facts; default: \\(ti/.cache");
}
