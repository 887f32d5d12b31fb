// The record that the tracer writes and record.c reads. sitecustomize.py repeats these values.
//
// An event is a line feed, a kind, the writer's process id, and a NUL; and then two fields, each
// ended by a NUL. Each write() appends whole events, so processes need no lock.
#pragma once

#define RECORD_VARIABLE "_GPUVET_RECORD" // the private folder

// When the current part is full, it becomes the first part if there is none yet, and replaces the
// older part. So the start and the end of a long run are kept.
#define CURRENT_PART "current"
#define FIRST_PART "first"
#define OLDER_PART "older"
enum { PART_SIZE = 4 << 20 };

typedef enum {
    EVENT_PROGRAM = 'P',  // its path
    EVENT_FORK = 'F',     // the id of the process that it is a copy of
    EVENT_VARIABLE = 'V', // NAME=VALUE
    EVENT_LINK = 'L',     // a library that the program needs to start, and the file that asks
    EVENT_REQUEST = 'R',  // the same after the start
    EVENT_OPEN = 'O',     // the path
    EVENT_MAPPED = 'M',   // the request and all that it needs were found; symbols come next
    EVENT_CLOSE = 'C',    // the path
    EVENT_FRAME = 'K',    // a file on the stack of a crash, innermost first, and the signal
    EVENT_RESTART = 'S',  // "unaudited" if the auditor is left out of the new start
    // From Python:
    EVENT_PYTHON = 'Y',    // its prefix, and the first folder of its packages
    EVENT_MODULES = 'I',   // the modules that it imported, and those that the user's code names
    EVENT_EXCEPTION = 'X', // a traceback, and its fate: warning, logged, worker or fatal
    EVENT_OUTPUT = 'E',    // the last text that it wrote on sys.stderr before it failed
} EventKind;
