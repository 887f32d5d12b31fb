// What the commands share: their description, their arguments and their output.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "gpuvet.h"

enum { STATUS_OK = 0, STATUS_PROBLEM = 1, STATUS_USAGE = 2, STATUS_UNKNOWN = 3 };
enum { MAX_OPTIONS = 24 };

typedef struct {
    const char *name;
    const char *value; // what the help calls it; NULL for an option that takes none
    const char *help;
    char letter; // its short form, or 0
} Option;

typedef struct Arguments Arguments;

// Parsing and help both come from this.
typedef struct {
    const char *name, *operands, *summary;
    const Option *options; // ends with a zeroed one; --json and --help are added to them
    const char *notes;
    int (*run)(const Arguments *arguments);
} Command;

struct Arguments {
    const char *const *operands;      // ends with NULL
    const char **values[MAX_OPTIONS]; // for each option, all that were given, and NULL
    bool json, help;
};

extern const Command check_command, inspect_command, diff_command, find_command, devices_command,
    machine_command, stamp_command, show_command, explain_command;

// Parses, and then runs the command or prints its help. argv[0] is the command's name.
int run_command(const Command *command, int argc, char **argv);
// The last value given, "" for an option that takes none, or NULL.
const char *option_value(const Arguments *arguments, int option);

typedef struct {
    const char *name;
    gpuvet_format format;
} NamedFormat;

// In any letter case. `formats` ends with a zeroed one.
bool parse_format(const NamedFormat *formats, const char *name, gpuvet_format *format);

// This process's system, or the one under `root`. It shows progress on a terminal.
gpuvet_host host_at(const char *root);

// Prints "gpuvet: ..." on standard error, and returns STATUS_USAGE.
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Prints the error if there is one, and otherwise the result. Frees both.
// Returns `status` if a result was printed.
int finish(gpuvet_error *error, gpuvet_result *result, bool json, int status);
