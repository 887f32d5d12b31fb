#include "io/interrupt.h"

#include "base/vec.h"

static const int ending_signals[] = {SIGHUP, SIGINT, SIGTERM};

void hold_signals(sigset_t *held)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    sigemptyset(held);
    EACH_ROW (number, ending_signals) {
        struct sigaction action;
        if (sigaction(*number, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
            !sigismember(&blocked, *number))
            sigaddset(held, *number);
    }
    pthread_sigmask(SIG_BLOCK, held, NULL);
}

void release_signals(sigset_t *held)
{
    pthread_sigmask(SIG_UNBLOCK, held, NULL);
    sigemptyset(held);
}

static void release_deferred(void *held)
{
    release_signals(held);
}

void hold_interruptions(Arena *owner)
{
    sigset_t *held = NEW(owner, sigset_t);
    hold_signals(held);
    arena_defer(owner, release_deferred, held);
}

bool is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    EACH_ROW (number, ending_signals)
        if (sigismember(&pending, *number))
            return true;
    return false;
}

const Error *check_interruption(Arena *arena)
{
    return is_interrupted() ? error_new(arena, ERROR_UNREADABLE, "interrupted") : NULL;
}
