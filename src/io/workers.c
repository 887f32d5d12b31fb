#include "io/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

// More would only queue up on the disk, and each costs memory.
enum { MAX_WORKERS = 4 };

typedef struct {
    Job *job;
    void *context;
    size_t count;
    atomic_size_t next;
} Queue;

typedef struct {
    Queue *queue;
    Arena *arena;
    const Host *host; // set only for the worker on the calling thread
    pthread_t thread;
    bool started, out_of_memory;
} Worker;

static void drain(void *context)
{
    Worker *worker = context;
    Queue *queue = worker->queue;
    for (size_t index; (index = queue->next++) < queue->count;) {
        if (worker->host && worker->host->progress)
            worker->host->progress(worker->host->progress_data, index, queue->count);
        queue->job(worker->arena, queue->context, index);
    }
}

static void *work(void *context)
{
    Worker *worker = context;
    worker->out_of_memory = !arena_run(worker->arena, drain, worker);
    return NULL;
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : MAX_WORKERS;
}

void run_jobs(Arena *arena, const Host *host, Job *job, void *context, size_t count)
{
    Queue queue = {job, context, count, 0};
    Worker workers[MAX_WORKERS] = {0};
    size_t worker_count = MAX(1, MIN(MIN(usable_cores(), count), MAX_WORKERS));
    for (size_t i = 0; i < worker_count; i++)
        workers[i] =
            (Worker){.queue = &queue, .arena = arena_child(arena), .host = i ? NULL : host};
    // If a thread cannot start, the others do its share.
    for (size_t i = 1; i < worker_count; i++)
        workers[i].started = pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0;
    work(&workers[0]);
    bool out_of_memory = false;
    EACH_ROW (worker, workers) {
        if (worker->started)
            pthread_join(worker->thread, NULL);
        out_of_memory |= worker->out_of_memory;
    }
    if (host && host->progress)
        host->progress(host->progress_data, count, count);
    if (out_of_memory)
        arena_out_of_memory(arena);
}
