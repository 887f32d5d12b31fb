// Reads what has no size in advance: pipes, standard input, and the files of /proc and /sys.
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/host.h"

enum { CHUNK_SIZE = 16 << 10, MAX_KERNEL_FILE_SIZE = 16 << 20 };

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

const Error *stream_read(Arena *arena, const char *path, size_t most, Text *bytes)
{
    SCRATCH(scratch, arena);
    *bytes = (Text){.arena = arena};
    int *descriptor = NEW(scratch, int);
    *descriptor = str_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (*descriptor < 0)
        return error_from_errno(arena, errno);
    arena_defer(scratch, close_descriptor, descriptor);
    char chunk[CHUNK_SIZE];
    for (ssize_t count; (count = read(*descriptor, chunk, sizeof chunk)) != 0;) {
        if (count < 0 && errno != EINTR)
            return error_from_errno(arena, errno);
        text_add_bytes(bytes, chunk, (size_t)MAX(count, 0));
        if (bytes->length > most)
            return error_new(arena, ERROR_LIMIT, "is larger than %zu MiB", most >> 20);
    }
    return NULL;
}

const char *host_read_kernel_file(Arena *arena, const Host *host, const char *inner)
{
    Text bytes;
    const char *outer = host_outer_path(arena, host, inner);
    if (!outer || !is_file(outer) || stream_read(arena, outer, MAX_KERNEL_FILE_SIZE, &bytes))
        return "";
    return text_string(&bytes);
}
