#include <unistd.h>

#include "cli.h"

enum { DRIVER_TIMEOUT_MS = 8000 }; // so that a command ends within 10 seconds

// Most scans end before a person would notice, so the bar is drawn only for many files or MiB.
static void draw_progress(void *unused, size_t done, size_t total)
{
    enum { FEWEST_STEPS = 20, WIDTH = 30 };
    static size_t drawn = SIZE_MAX;
    (void)unused;
    size_t percent = total < FEWEST_STEPS ? drawn : done * 100 / total;
    if (percent == drawn)
        return;
    drawn = percent;
    if (done >= total)
        fputs("\r\033[K", stderr);
    else
        fprintf(stderr, "\rreading [%-*.*s] %2zu%%", WIDTH, (int)(percent * WIDTH / 100),
                "##############################", percent);
}

gpuvet_host host_at(const char *root)
{
    return (gpuvet_host){.size = sizeof(gpuvet_host),
                         .root = root,
                         .driver_timeout_ms = DRIVER_TIMEOUT_MS,
                         .progress = isatty(STDERR_FILENO) ? draw_progress : NULL};
}
