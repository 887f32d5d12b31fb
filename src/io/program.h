// Runs another program, and takes what it prints.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "io/host.h"

typedef struct {
    bool has_succeeded;
    const char *output, *errors;
} ProgramRun;

// NULL if no absolute folder of the host's PATH has it.
const char *program_on_path(Arena *arena, const Host *host, const char *name);
// A file in memory that lasts as long as `owner`, and a path by which a program can open it.
const Error *program_input(Arena *arena, Arena *owner, const char *text, const char **path);
// The command's first word is the program's path. A program that fails is no error. The program is
// stopped when a signal that io/interrupt.h holds arrives.
const Error *program_run(Arena *arena, const Strings *command, const Strings *environment,
                         const char *input, ProgramRun *run);
// Splits `words` at spaces, and adds them to a command.
void add_words(Arena *arena, Strings *command, const char *words);
// As exec() takes a list.
char *const *ended_with_null(Arena *arena, const Strings *list);

// child.c: runs functions in child processes, so that one that hangs or crashes does not take us
// with it.

typedef enum { CHILD_FINISHED, CHILD_TIMED_OUT, CHILD_CRASHED } ChildEnd;

typedef struct {
    void (*work)(void *answers); // must not use an arena
    void *answers;               // plain data; what `work` wrote comes back, however it ended
    size_t size;
    ChildEnd end;
} ChildJob;

// The jobs run side by side, with this environment, and what they print is dropped.
const Error *children_run(Arena *arena, ChildJob *jobs, size_t count, const Strings *environment,
                          uint64_t timeout_ms);
// A clock that never goes back, for deadlines.
uint64_t now_ms(void);
