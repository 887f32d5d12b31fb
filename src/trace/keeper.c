#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "trace/trace.h"

// Slurm signals the processes of a job one after another.
enum { SIGNAL_DELAY_NS = 30 * 1000 * 1000 };

struct Keeper {
    pid_t id;
    int socket;
};

void close_all_but(int first, int second)
{
    for (int descriptor = 0; descriptor < MAX(USUAL_DESCRIPTOR_LIMIT, first); descriptor++)
        if (descriptor != first && descriptor != second)
            close(descriptor);
}

// Each message is a signal's number.
static _Noreturn void keep(int socket, const char *record)
{
    prctl(PR_SET_NAME, "record-keeper"); // so that `pkill gpuvet` is not taken for a group's signal
    for (int message; read(socket, &message, sizeof message) == sizeof message;) {
        sigset_t wanted;
        sigemptyset(&wanted);
        sigaddset(&wanted, message);
        bool got = sigtimedwait(&wanted, NULL, &(struct timespec){0, SIGNAL_DELAY_NS}) == message;
        send(socket, &got, sizeof got, MSG_NOSIGNAL);
    }
    if (record)
        delete_record(record);
    _exit(0);
}

static void stop(void *resource)
{
    const Keeper *keeper = resource;
    if (keeper->id > 0) {
        kill(keeper->id, SIGKILL);
        while (waitpid(keeper->id, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(keeper->socket);
}

// If the keeper cannot be started, every signal is forwarded.
Keeper *keeper_start(Arena *owner, const char *record)
{
    Keeper *keeper = arena_copy(owner, &(Keeper){-1, -1}, sizeof *keeper);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return keeper;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    *keeper = (Keeper){fork(), ends[0]};
    if (keeper->id == 0) {
        close_all_but(ends[1], ends[1]); // another thread's keeper must see its socket close
        keep(ends[1], record);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    arena_defer(owner, stop, keeper);
    return keeper;
}

bool keeper_got_signal(const Keeper *keeper, int number)
{
    bool got = false;
    return send(keeper->socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
           read(keeper->socket, &got, sizeof got) == sizeof got && got;
}
