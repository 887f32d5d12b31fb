// What libFuzzer calls. It passes over options with two dashes, so --target=NAME is ours.
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "targets.h"

#define TARGET_OPTION "--target="

int LLVMFuzzerInitialize(const int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const Target *target;

// libFuzzer has no limit on CPU time, but it takes SIGUSR1 as a request to stop.
static void stop(int number)
{
    (void)number;
    raise(SIGUSR1);
}

// On one core gpuvet starts no threads, so that one input always takes the same path.
static void keep_to_one_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

int LLVMFuzzerInitialize(const int *count, char ***arguments)
{
    const char *option = *count > 1 ? (*arguments)[1] : "";
    if (strncmp(option, TARGET_OPTION, strlen(TARGET_OPTION)) != 0)
        give_up("the first option must be", TARGET_OPTION "NAME");
    target = target_named(option + strlen(TARGET_OPTION));
    signal(SIGXCPU, stop);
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
