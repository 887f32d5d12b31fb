// What happened when a command was run under the tracer.
#pragma once

#include "base/text.h"

typedef enum {
    LOAD_OPENED,
    LOAD_NOT_FOUND,  // or it was another name for a file that was already loaded
    LOAD_INCOMPLETE, // a library or symbol version that it needs was lacking
    LOAD_UNDONE,     // closed at once: a symbol was lacking, or the program was only probing
} LoadOutcome;

typedef struct {
    const char *name;  // as it was asked for
    const char *asker; // the path of the file that asked; "" for the program
    const char *path;  // NULL if no file was opened
} RecordedFile;

// One call of dlopen(), or the start of a program.
typedef struct RecordedLoad {
    VEC(RecordedFile) files; // the first is the one that dlopen() was given
    LoadOutcome outcome;
    bool is_start;
} RecordedLoad;

// One program in one process. What a fork does without starting another program is its parent's.
typedef struct {
    const char *program; // "" if it is not known
    Strings variables;   // NAME=VALUE, of the few that tracer/audit.c records
    VEC(RecordedLoad *) loads;
    // NULL unless the tracer's Python part ran in it. The folder may be "".
    const char *python_prefix, *site_folder;
    bool is_unaudited;
} RecordedProcess;

typedef enum {
    FATE_WARNING, // it was caught, and shown as a warning or less
    FATE_LOGGED,  // it was caught, and printed
    FATE_WORKER,  // it ended a thread, or a process of multiprocessing
    FATE_FATAL,   // it ended a program
} Fate;

typedef struct {
    const char *traceback;
    Fate fate;
    const RecordedProcess *process;
} RecordedException;

typedef struct {
    int signal;                 // 0 if nothing crashed
    Strings stack;              // the paths of the files on it, innermost first
    const char *failed_library; // whose failure to load led to the crash; may be NULL
} Crash;

typedef struct {
    VEC(RecordedProcess *) processes;
    VEC(RecordedException) exceptions; // the last of them, oldest first
    Strings modules;                   // Python's, that were imported; cut to two parts
    Strings named_modules;             // those that the user's own code is seen to use
    const char *python_output;         // what failing Pythons last wrote on sys.stderr
    Crash crash;                       // the last
} Record;

typedef struct {
    int status;       // as a shell gives it, so 128 and more for a signal
    int signal;       // that killed the command, or 0
    int interruption; // the signal by which a user or a scheduler asked it to end, or 0
    bool has_outlived_interruption; // it ended some seconds after the last such signal
    bool timed_out;                 // so it was killed
    bool has_broken_lease;          // so it was killed; see io/supervised.h
    const char *start_error;        // why it could not start, or NULL
} Ending;

typedef struct Run {
    Strings command;
    const char *program; // the path of its first word; NULL if there is no such file
    Ending ending;
    const char *output; // the end of its standard error; NULL if that could not be watched
    Record record;
    Strings unseen;       // what could not be traced, and why
    const char *unjudged; // why the software that it used could not be read, or NULL
    Strings variables;    // NAME=VALUE, as the command was given them; they are never recorded

    // If gpuvet made up the command, to try a package:
    const char *module;
    bool has_computation;
} Run;

typedef VEC(Run) Runs;

// Whether it ended badly of its own accord. A closed pipe is how `head` ends a command.
bool run_has_failed(const Run *run);
bool run_lost_worker(const Run *run);
// Whether an exception or the command's output has this text.
bool run_mentions(const Run *run, const char *text);
// Whether an exception that ended a process has it, or else the last lines of the output do.
bool run_ends_with(const Run *run, const char *text);
