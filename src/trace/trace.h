// Runs a command under the tracer, which is in the top folder `tracer`.
#pragma once

#include "io/supervised.h"
#include "model/run.h"

enum { MAX_OUTPUT_TAIL = 1 << 20, USUAL_DESCRIPTOR_LIMIT = 1024 };

typedef struct {
    Strings command;
    const Host *host; // its variables are the command's
    // If set, the command reads nothing, and what it prints is not passed on.
    const Supervision *supervision;
    bool forwards_signals; // those sent to this process, which must have no other thread
    bool gives_up_streams; // see GPUVET_RUN_GIVE_UP_STREAMS
} Launch;

// It is not an error if the command fails, cannot start or cannot be traced.
const Error *trace_command(Arena *arena, const Launch *launch, Run *run);

// record.c. Accepts any bytes, which must outlast the record, and skips whatever is not an event.
Record record_read(Arena *arena, const char *bytes, size_t size);

// install.c. Puts the tracer's files in a folder that outlives the run, since a daemon may too.
const Error *install_tracer(Arena *arena, const Host *host, const char **folder);
// A private folder, which is deleted with `owner`.
const Error *create_record(Arena *arena, Arena *owner, const Host *host, const char **folder);
// The host's variables, with those that turn the tracer on.
Strings tracing_variables(Arena *arena, const Host *host, const char *tracer, const char *record);
// Reads the parts of the record into the run.
void collect_record(Arena *arena, const char *folder, Run *run);
// Safe to call after fork().
void delete_record(const char *folder);

// keeper.c. A second process in this one's process group, which lives as long as `owner`. If this
// process is killed, the keeper deletes the record.
typedef struct Keeper Keeper;
Keeper *keeper_start(Arena *owner, const char *record);
// Whether a signal that this process got went to its whole group, and so to the command.
bool keeper_got_signal(const Keeper *keeper, int number);
// For a fork of this process that starts no other program.
void close_all_but(int first, int second);

// output.c. Watches what a command writes on standard error, where that does not change it.
typedef struct Watch Watch;
Watch *watch_create(Arena *owner, const Strings *command);
// In the child, between fork() and exec().
void watch_connect(const Watch *watch);
// In the parent, after fork().
void watch_start(Watch *watch);
// When the command has ended. NULL if its standard error could not be watched.
const char *watch_finish(Arena *arena, Watch *watch);
