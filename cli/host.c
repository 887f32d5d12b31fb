#include <unistd.h>

#include "cli.h"

enum { DRIVER_TIMEOUT_MS = 8000 }; // so that a command ends within 10 seconds

// Most scans end before a person would notice, so the line is drawn only for many files.
static void draw_progress(void *unused, size_t done, size_t total)
{
    enum { FEWEST_FILES = 20, STEPS = 50 };
    (void)unused;
    if (total < FEWEST_FILES)
        return;
    if (done == total)
        fputs("\r\033[K", stderr);
    else if (total < STEPS || done % (total / STEPS) <= 1)
        fprintf(stderr, "\rreading %zu of %zu files", done + 1, total);
}

gpuvet_host host_at(const char *root)
{
    return (gpuvet_host){.size = sizeof(gpuvet_host),
                         .root = root,
                         .driver_timeout_ms = DRIVER_TIMEOUT_MS,
                         .progress = isatty(STDERR_FILENO) ? draw_progress : NULL};
}
