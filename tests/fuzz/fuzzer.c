// What libFuzzer calls. It passes over options with two dashes, so those are ours.
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "targets.h"

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const Target *target;

// libFuzzer has no limit on CPU time, but it takes SIGUSR1 as a request to stop.
static void stop_after(long seconds)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1};
    if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = seconds}, NULL) != 0)
        give_up("cannot set", "a timer");
}

// On one core gpuvet starts no threads, so that one input always takes the same path.
static void keep_to_one_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

static const char *option_value(int count, char **arguments, const char *option)
{
    for (int i = 1; i < count; i++)
        if (strncmp(arguments[i], option, strlen(option)) == 0)
            return arguments[i] + strlen(option);
    return NULL;
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    const char *name = option_value(*count, *arguments, "--target=");
    const char *seconds = option_value(*count, *arguments, "--seconds=");
    target = target_named(name ? name : "(give --target=NAME)");
    if (seconds)
        stop_after(strtol(seconds, NULL, 10));
    keep_to_one_core();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    Input input;
    input_create(&input, target->form, bytes, size);
    target_try(target, &input);
    input_remove(&input);
    return 0;
}
