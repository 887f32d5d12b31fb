#include "io/supervised.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "io/interrupt.h"
#include "io/program.h"

enum { KEPT_BYTES = 4 << 20, TICK_MS = 10, STREAMS = 2 };

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

static void close_with(Arena *owner, int descriptor)
{
    arena_defer(owner, close_descriptor, arena_copy(owner, &descriptor, sizeof descriptor));
}

bool lease_take(Arena *owner, const char *path, Lease *lease)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    // A broken lease sends a signal. The default, SIGIO, would end this process; SIGURG is ignored.
    if (fcntl(descriptor, F_SETSIG, SIGURG) != 0 || fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0) {
        close(descriptor);
        return false;
    }
    close_with(owner, descriptor);
    *lease = (Lease){descriptor, str_copy(owner, path)};
    return true;
}

bool lease_is_broken(const Lease *lease)
{
    return fcntl(lease->descriptor, F_GETLEASE) != F_RDLCK;
}

// In memory that this process, the watchdog and the program's process share.
typedef struct {
    atomic_bool must_stop;
    int status, start_failure;
    bool is_timed_out, has_broken_lease;
} Shared;

// Everything that is needed after fork(), where nothing may allocate.
typedef struct {
    const char *program;
    char *const *words, *const *settings;
    const Supervision *supervision;
    int pipes[STREAMS][2];
    pid_t caller;
    Shared *shared;
} Launch;

static _Noreturn void be_program(const Launch *launch)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(launch->pipes[0][1], STDOUT_FILENO);
    dup2(launch->pipes[1][1], STDERR_FILENO);
    if (!launch->supervision->folder || chdir(launch->supervision->folder) == 0)
        execve(launch->program, launch->words, launch->settings);
    launch->shared->start_failure = errno;
    _exit(127);
}

// The watchdog is a subreaper, so a descendant that left the process group becomes its child once
// that descendant's parent is dead.
static void kill_descendants(pid_t group)
{
    kill(-group, SIGKILL);
    kill(group, SIGKILL);
    for (ssize_t length = 1; length > 0 && waitpid(-1, NULL, WNOHANG) >= 0; poll(NULL, 0, 1)) {
        char list[4096];
        int file = open("/proc/thread-self/children", O_RDONLY);
        length = file < 0 ? -1 : read(file, list, sizeof list);
        close(file);
        pid_t child = 0;
        for (ssize_t i = 0; i < length; i++) {
            if (list[i] == ' ' && child)
                kill(child, SIGKILL);
            child = list[i] == ' ' ? 0 : child * 10 + (list[i] - '0');
        }
    }
}

static bool must_end(const Launch *launch, uint64_t started)
{
    Shared *shared = launch->shared;
    uint64_t limit = launch->supervision->timeout_ms;
    shared->is_timed_out = limit && now_ms() - started >= limit;
    EACH (lease, &launch->supervision->leases)
        shared->has_broken_lease |= lease_is_broken(lease);
    return shared->is_timed_out || shared->has_broken_lease || shared->must_stop ||
           getppid() != launch->caller;
}

static _Noreturn void be_watchdog(const Launch *launch)
{
    setsid(); // so that a signal to the caller's process group leaves the watchdog to clean up
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    uint64_t started = now_ms();
    pid_t program = fork();
    if (program == 0)
        be_program(launch);
    if (program < 0) {
        launch->shared->start_failure = errno;
        _exit(0);
    }
    siginfo_t end = {0};
    // WNOWAIT keeps the program's id from being reused until its group has been killed.
    while (waitid(P_PID, (id_t)program, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid &&
           !must_end(launch, started))
        poll(NULL, 0, TICK_MS);
    if (end.si_pid)
        launch->shared->status =
            end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : end.si_status;
    kill_descendants(program);
    _exit(0);
}

// False if there was nothing to read.
static bool read_some(int descriptor, Text *text)
{
    char bytes[1 << 16];
    ssize_t length = read(descriptor, bytes, sizeof bytes);
    if (length <= 0)
        return false;
    for (char *zero = bytes; (zero = memchr(zero, 0, (size_t)(bytes + length - zero)));)
        *zero = ' ';
    if (text->length > 2 * (size_t)KEPT_BYTES) {
        memmove(text->chars, text->chars + text->length - KEPT_BYTES, KEPT_BYTES);
        text->length = KEPT_BYTES;
    }
    text_add_bytes(text, bytes, (size_t)length);
    return true;
}

static void collect(const Launch *launch, pid_t watchdog, Text *texts)
{
    struct pollfd streams[STREAMS] = {{launch->pipes[0][0], POLLIN}, {launch->pipes[1][0], POLLIN}};
    while (waitpid(watchdog, NULL, WNOHANG) == 0) {
        poll(streams, STREAMS, TICK_MS);
        launch->shared->must_stop = is_interrupted();
        for (int i = 0; i < STREAMS; i++)
            read_some(streams[i].fd, &texts[i]);
    }
    for (int i = 0; i < STREAMS; i++)
        while (read_some(streams[i].fd, &texts[i]))
            continue;
}

static void release_shared(void *resource)
{
    Shared *shared = resource;
    shared->must_stop = true; // the watchdog still runs if memory ran out in collect()
    munmap(shared, sizeof *shared);
}

const Error *supervised_run(Arena *arena, const Strings *command, const Strings *environment,
                            const Supervision *supervision, SupervisedRun *run)
{
    SCRATCH(scratch, arena);
    const char *name = command->items[0];
    Launch launch = {
        strchr(name, '/') ? name : program_on_path(scratch, &(Host){NULL, *environment}, name),
        ended_with_null(scratch, command), ended_with_null(scratch, environment), supervision,
        .caller = getpid()};
    if (!launch.program)
        return error_new(arena, ERROR_UNREADABLE, "%s: command not found", name);
    for (int i = 0; i < STREAMS; i++) {
        if (pipe2(launch.pipes[i], O_CLOEXEC) != 0)
            return error_about(arena, name, error_from_errno(arena, errno));
        close_with(scratch, launch.pipes[i][0]);
        close_with(scratch, launch.pipes[i][1]);
        fcntl(launch.pipes[i][0], F_SETFL, O_NONBLOCK);
    }
    Shared *shared = launch.shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        arena_out_of_memory(arena);
    arena_defer(scratch, release_shared, shared);
    shared->status = SIGKILL;
    pid_t watchdog = fork();
    if (watchdog == 0)
        be_watchdog(&launch);
    if (watchdog < 0)
        return error_about(arena, name, error_from_errno(arena, errno));
    Text texts[STREAMS] = {{.arena = scratch}, {.arena = scratch}};
    collect(&launch, watchdog, texts);
    if (shared->start_failure)
        return error_about(arena, name, error_from_errno(arena, shared->start_failure));
    *run = (SupervisedRun){shared->status, shared->is_timed_out, shared->has_broken_lease,
                           str_copy(arena, text_string(&texts[0])),
                           str_copy(arena, text_string(&texts[1]))};
    return NULL;
}
