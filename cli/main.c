#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "cli.h"

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_USAGE;
    }
    const char *name = argv[1];
    if (strcmp(name, "--version") == 0) {
        printf("gpuvet %s\n", gpuvet_version());
        return STATUS_OK;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return STATUS_OK;
    }
    for (const Command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return parse_and_run(*command, argc - 1, argv + 1);
    return complain("unknown command '%s'; see `gpuvet --help`", name);
}

int main(int argc, char **argv)
{
    // Otherwise each large scratch buffer is mapped afresh, and its page faults are a sixth of the
    // time for one library. These are the values that glibc works up to in a long run.
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_TOP_PAD, 16 << 20); // each change of the mappings interrupts the other threads
    command_line = (const char *const *)argv;
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain("cannot write the result: %s", strerror(errno));
    return status;
}
