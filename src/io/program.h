// Runs another program, and takes what it prints.
#pragma once

#include "io/host.h"

typedef struct {
    bool has_succeeded;
    const char *output, *errors;
} ProgramRun;

// NULL if no absolute folder of the host's PATH has it.
const char *program_on_path(Arena *arena, const Host *host, const char *name);
// A file in memory that lasts as long as `owner`, and a path by which a program can open it.
const Error *program_input(Arena *arena, Arena *owner, const char *text, const char **path);
// The command's first word is the program's path. A program that fails is no error. One is
// stopped when a signal that io/interrupt.h holds arrives.
const Error *program_run(Arena *arena, const Strings *command, const Strings *environment,
                         const char *input, ProgramRun *run);
// As exec() takes a list.
char *const *ended_with_null(Arena *arena, const Strings *list);
