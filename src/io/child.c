// Runs functions in child processes, so that one that hangs or crashes does not take us with it.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "io/program.h"

enum { GRACE_MS = 200, POLL_NANOSECONDS = 500 * 1000 };

typedef struct {
    atomic_bool is_finished;
    alignas(max_align_t) char answers[];
} Shared;

typedef struct {
    pid_t pid; // 0 once it is gone
    Shared *shared;
    size_t shared_size;
} Child;

uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

// Polls, since waiting with a time-out would take a signal handler, and those are the caller's.
static void await(Child *child, uint64_t start, uint64_t timeout_ms)
{
    while (child->pid) {
        if (waitpid(child->pid, NULL, WNOHANG) != 0)
            child->pid = 0;
        else if (now_ms() - start >= timeout_ms)
            return;
        else
            nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
    }
}

// A process that is stuck in the kernel does not die, so it is not waited for to the end.
static void release(void *resource)
{
    Child *child = resource;
    if (child->pid)
        kill(child->pid, SIGKILL);
    await(child, now_ms(), GRACE_MS);
    munmap(child->shared, child->shared_size);
}

static _Noreturn void be_child(const ChildJob *job, Shared *shared, char **environment)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // A hung child that kept our output open would also hang whoever reads that output.
    int nothing = open("/dev/null", O_RDWR);
    for (int descriptor = 0; nothing >= 0 && descriptor <= STDERR_FILENO; descriptor++)
        dup2(nothing, descriptor);
    environ = environment;
    job->work(shared->answers);
    shared->is_finished = true;
    _exit(0);
}

static const Error *start(Arena *arena, Arena *owner, const ChildJob *job, char **environment,
                          Child *child)
{
    child->shared_size = sizeof(Shared) + job->size;
    child->shared =
        mmap(NULL, child->shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (child->shared == MAP_FAILED)
        arena_out_of_memory(arena);
    arena_defer(owner, release, child);
    pid_t pid = fork();
    if (pid < 0)
        return error_about(arena, "cannot start a process", error_from_errno(arena, errno));
    if (pid == 0)
        be_child(job, child->shared, environment);
    child->pid = pid;
    return NULL;
}

const Error *children_run(Arena *arena, ChildJob *jobs, size_t count, const Strings *environment,
                          uint64_t timeout_ms)
{
    SCRATCH(scratch, arena);
    char **settings = NEW_ARRAY(scratch, char *, environment->count + 1);
    for (size_t i = 0; i < environment->count; i++)
        settings[i] = str_copy(scratch, environment->items[i]);
    Child *children = NEW_ARRAY(scratch, Child, count);
    uint64_t started = now_ms();
    for (size_t i = 0; i < count; i++)
        TRY(start(arena, scratch, &jobs[i], settings, &children[i]));
    for (size_t i = 0; i < count; i++) {
        await(&children[i], started, timeout_ms);
        jobs[i].end = children[i].shared->is_finished ? CHILD_FINISHED
                      : children[i].pid               ? CHILD_TIMED_OUT
                                                      : CHILD_CRASHED;
        memcpy(jobs[i].answers, children[i].shared->answers, jobs[i].size);
    }
    return NULL;
}
