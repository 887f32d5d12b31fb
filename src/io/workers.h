// Spreads independent jobs over the cores.
#pragma once

#include "io/host.h"

// A job may read anything, but may allocate only in the arena that it is given, which lives as
// long as the caller's.
typedef void Job(Arena *arena, void *context, size_t index);

// Runs job 0 to `count` - 1, and reports progress to the host, which may be NULL.
void run_jobs(Arena *arena, const Host *host, Job *job, void *context, size_t count);

typedef struct {
    void (*run)(void *context);
    void *context;
} Task;

// The same, while the calling thread does the task. That may allocate in `arena` and run jobs of
// its own, but must change nothing that these jobs read.
void run_jobs_beside(Task task, Arena *arena, const Host *host, Job *job, void *context,
                     size_t count);
// A long job calls this now and then, holding no lock. If the job runs beside a task, it waits here
// while the task's own jobs use the cores.
void wait_for_urgent_jobs(void);
