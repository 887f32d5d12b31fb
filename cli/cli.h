// What the commands share: their description, their arguments and their output.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "gpuvet.h"

enum { STATUS_OK = 0, STATUS_PROBLEM = 1, STATUS_USAGE = 2, STATUS_UNKNOWN = 3 };
enum { MAX_OPTIONS = 24 };

// What a shell offers for a value that has no choices.
typedef enum { TAKES_TEXT, TAKES_PATH, TAKES_FOLDER, TAKES_RULE } Takes;

typedef struct {
    const char *name;
    int meaning; // for option_choice()
} Choice;

typedef struct {
    const char *name;
    const char *value; // what the help calls it; NULL for an option that takes none
    const char *help;  // the choices follow if it ends with a colon
    Takes takes;
    const Choice *choices; // ends with a zeroed one
    bool repeats;          // otherwise a second value is refused
    char letter;           // its short form, or 0
} Option;

typedef struct Arguments Arguments;

// Parsing, help, the man page and the shells' completion all come from this.
typedef struct {
    const char *name, *summary;
    Option operands;       // has no name
    const Option *options; // ends with a zeroed one
    const char *notes;     // one paragraph a line
    int (*run)(const Arguments *arguments);
    bool reads_config;  // [tool.gpuvet] gives the options that are not typed
    bool takes_command; // options after its first operand belong to the user's command
} Command;

struct Arguments {
    const Command *command;
    const char **operands;            // ends with NULL
    const char **values[MAX_OPTIONS]; // for each option, all that were given, and NULL
    char **configured[MAX_OPTIONS];   // the same list, if it came from the file
    size_t operands_before_dashes;    // how many of them came before any --
    const char *config;
    bool json, help, no_config;
};

extern const Command check_command, run_command, fix_command, inspect_command, diff_command,
    find_command, devices_command, machine_command, stamp_command, show_command, explain_command,
    facts_command, pick_command;
extern const Command *const commands[]; // ends with NULL
extern const Option json_option, help_option, version_option, config_option, no_config_option;
extern const Choice component_choices[], cpu_choices[], report_formats[], passing_verdicts[];

// The first rows in the tables of `check`, `run`, `fix` and `pick`.
enum {
    OPTION_GPU,
    OPTION_DRIVER,
    OPTION_MIN_DRIVER,
    OPTION_GLIBC,
    OPTION_CPU,
    OPTION_ON,
    AFTER_MACHINE_OPTIONS
};

// The next rows in those of `check`, `run` and `fix`.
enum {
    OPTION_STRICT = AFTER_MACHINE_OPTIONS,
    OPTION_FAIL_ON,
    OPTION_IGNORE,
    OPTION_PACKAGE,
    OPTION_PROFILES,
    AFTER_JUDGING_OPTIONS
};

#define USUAL_GPU_HELP "as for `check`; repeat it, or list with , or ;"
#define USUAL_ON_HELP "saved machines, pasted tool output, a folder of them, or -; repeat it"

// clang-format off
#define MACHINE_OPTIONS(gpu_help, on_help) \
    [OPTION_GPU] = {"gpu", "NAME", gpu_help, .repeats = true}, \
    [OPTION_DRIVER] = {"driver", "VERSION", \
        "NVIDIA's: 570, 570.86.15 or a CUDA level (12.8); default: any"}, \
    [OPTION_MIN_DRIVER] = {"min-driver", "VERSION", \
        "this driver, or each GPU's first if that is newer"}, \
    [OPTION_GLIBC] = {"glibc", "VERSION", "the C library of the machine, such as 2.28"}, \
    [OPTION_CPU] = {"cpu", "CPU", "the processor of the machine:", .choices = cpu_choices}, \
    [OPTION_ON] = {"on", "FILE", on_help, TAKES_PATH, .repeats = true}

#define JUDGING_OPTIONS(fail_on_help) \
    [OPTION_STRICT] = {"strict", NULL, \
        "for your own builds: every container of kernels must load"}, \
    [OPTION_FAIL_ON] = {"fail-on", "jit", fail_on_help, .choices = passing_verdicts}, \
    [OPTION_IGNORE] = {"ignore", "RULE[:GLOB]", \
        "waive a rule, everywhere or for matching files; repeatable", \
        TAKES_RULE, .repeats = true}, \
    [OPTION_PACKAGE] = {"package", "NAME", \
        "judge only this package and what it loads; repeatable", .repeats = true}, \
    [OPTION_PROFILES] = {"profiles", "DIR", "package profiles of your own; repeatable", \
        TAKES_FOLDER, .repeats = true}
// clang-format on

// Iterates over a command's own options, and then those that all share. Start with NULL; it returns
// NULL after the last.
const Option *next_option(const Command *command, const Option *option);

// Parses, and then runs the command or prints its help. argv[0] is the command's name.
int parse_and_run(const Command *command, int argc, char **argv);
// The value given, "" for an option that takes none, or NULL.
const char *option_value(const Arguments *arguments, int option);
// The meaning of the choice given, in any letter case. If none was given, `meaning` is left as it
// is. Complains of any other value, and returns false.
bool option_choice(const Arguments *arguments, int option, int *meaning);

// NULL if the command has none of that name.
const Option *option_named(const Command *command, const char *name);
// Reads MACHINE_OPTIONS and JUDGING_OPTIONS, and --isolated and --verbose if the command has them.
gpuvet_check_options judging_options(const Arguments *arguments, const gpuvet_host *host);

// Complains of a fault in the file, and returns STATUS_USAGE.
int take_config(Arguments *arguments);
// After a complaint that may be about an option, says which came from the file.
void point_to_config(const Arguments *arguments);
void free_config(Arguments *arguments);

typedef struct {
    char text[512];
} Phrase;

Phrase choices_phrase(const Choice *choices); // "a, b or c"
Phrase help_phrase(const Option *option);
void print_usage(FILE *out);
void print_help(const Command *command);

// This process's system, or the one under `root`. It shows progress on a terminal.
gpuvet_host host_at(const char *root);

// As it was typed, for the reports that show it. It ends with NULL.
extern const char *const *command_line;
// Prints "gpuvet: ..." on standard error, and returns STATUS_USAGE.
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Prints the error if there is one, and otherwise the result. Frees both.
// Returns `status` if a result was printed.
int finish(gpuvet_error *error, gpuvet_result *result, bool json, int status);
// Coloured, if that stream is a terminal that takes it.
gpuvet_format text_format(int descriptor);
// Returns whether the Python package is the caller, and unsets the variable that says so, since a
// command that is run must not inherit it.
bool hide_python_variable(void);
// Complains, and returns false, if --fail-on names another verdict than jit.
bool is_fail_on_valid(const Arguments *arguments, int option);
// The choice of --format or --json. Complains, and returns false, if they make no sense.
bool report_format(const Arguments *arguments, int option, gpuvet_format *format);
// As finish(), in one of `report_formats`, and with the result's own status.
int finish_report(gpuvet_error *error, gpuvet_result *result, gpuvet_format format);
