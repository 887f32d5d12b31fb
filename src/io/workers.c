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
    pthread_mutex_t pause; // while it is held, the jobs wait
    bool may_pause;
} Queue;

// The jobs that run beside this thread's task, or NULL.
static _Thread_local Queue *beside_this_thread;
// The queue that this thread is working on, or NULL.
static _Thread_local Queue *own_queue;

typedef struct {
    Queue *queue;
    Arena *arena;
    const Host *host; // set only for the worker on the calling thread
    pthread_t thread;
    bool started, out_of_memory;
} Worker;

void wait_for_urgent_jobs(void)
{
    if (own_queue && own_queue->may_pause) {
        pthread_mutex_lock(&own_queue->pause);
        pthread_mutex_unlock(&own_queue->pause);
    }
}

static size_t take_job(Queue *queue)
{
    wait_for_urgent_jobs();
    return queue->next++;
}

static void drain(void *context)
{
    Worker *worker = context;
    Queue *queue = worker->queue;
    for (size_t index; (index = take_job(queue)) < queue->count;) {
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

static void *work_on_new_thread(void *context)
{
    own_queue = ((Worker *)context)->queue;
    return work(context);
}

static size_t usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores)
                                                           : MAX_WORKERS;
}

typedef struct {
    Worker workers[MAX_WORKERS]; // the first is the calling thread
} Team;

static void start(Team *team, Arena *arena, const Host *host, Queue *queue, size_t most_workers)
{
    Worker *workers = team->workers;
    size_t count = MAX(1, MIN(MIN(usable_cores(), most_workers), MAX_WORKERS));
    for (size_t i = 0; i < count; i++)
        workers[i] =
            (Worker){.queue = queue, .arena = arena_borrow(arena), .host = i ? NULL : host};
    // If a thread cannot start, the others do its share.
    for (size_t i = 1; i < count; i++)
        workers[i].started =
            pthread_create(&workers[i].thread, NULL, work_on_new_thread, &workers[i]) == 0;
}

// False if memory ran out.
static bool finish(Team *team)
{
    Worker *own = &team->workers[0];
    work(own);
    bool out_of_memory = false;
    EACH_ROW (worker, team->workers) {
        if (worker->started)
            pthread_join(worker->thread, NULL);
        if (worker->arena)
            arena_give_back(worker->arena);
        out_of_memory |= worker->out_of_memory;
    }
    if (own->host && own->host->progress)
        own->host->progress(own->host->progress_data, own->queue->count, own->queue->count);
    return !out_of_memory;
}

void run_jobs(Arena *arena, const Host *host, Job *job, void *context, size_t count)
{
    Queue queue = {job, context, count, 0};
    Team team = {0};
    start(&team, arena, host, &queue, count);
    // These jobs keep the cores busy, so the background jobs pause until the task is back on one
    // core.
    Queue *others = beside_this_thread;
    beside_this_thread = NULL;
    if (others)
        pthread_mutex_lock(&others->pause);
    bool is_done = finish(&team);
    if (others)
        pthread_mutex_unlock(&others->pause);
    beside_this_thread = others;
    if (!is_done)
        arena_out_of_memory(arena);
}

void run_jobs_beside(Task task, Arena *arena, const Host *host, Job *job, void *context,
                     size_t count)
{
    Queue queue = {job, context, count, 0, PTHREAD_MUTEX_INITIALIZER, true};
    Team team = {0};
    start(&team, arena, host, &queue, count + 1);
    Queue *others = beside_this_thread;
    beside_this_thread = &queue;
    bool is_done = arena_try(arena, task.run, task.context);
    beside_this_thread = others;
    if (!is_done)
        queue.next = count;
    if (!finish(&team) || !is_done)
        arena_out_of_memory(arena);
}
