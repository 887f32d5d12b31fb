// Reads the text of a list of packages from a file or a pipe.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "io/folder.h"
#include "locks/lock.h"
#include "paste/paste.h"

bool is_shell_pipe(const char *path)
{
    struct stat status;
    return glob_matches("/@(dev/@(fd/*|stdin)|proc/self/fd/*)", path) && stat(path, &status) == 0 &&
           S_ISFIFO(status.st_mode);
}

static const Error *read_stream(Arena *arena, int descriptor, Text *bytes)
{
    char block[16384];
    for (ssize_t count; (count = read(descriptor, block, sizeof block));) {
        if (count < 0 && errno != EINTR)
            return error_from_errno(arena, errno);
        text_add_bytes(bytes, block, (size_t)MAX(count, 0));
        if (bytes->length > LOCK_MAX_BYTES)
            return error_new(arena, ERROR_LIMIT, "is a list of more than %d MiB",
                             LOCK_MAX_BYTES >> 20);
    }
    return NULL;
}

static void close_descriptor(void *descriptor)
{
    close(*(int *)descriptor);
}

const Error *lock_read_text(Arena *arena, const char *path, const char **text)
{
    SCRATCH(scratch, arena);
    Text bytes = {.arena = scratch};
    int *descriptor = NEW(scratch, int);
    if (!str_equal(path, "-")) {
        if (!is_file(path) && !is_shell_pipe(path))
            return error_from_errno(arena, is_folder(path) ? EISDIR : ENOENT);
        *descriptor = open(path, O_RDONLY | O_CLOEXEC);
        if (*descriptor < 0)
            return error_from_errno(arena, errno);
        arena_defer(scratch, close_descriptor, descriptor);
    }
    TRY(read_stream(arena, *descriptor, &bytes));
    return paste_clean(arena, &bytes, text);
}
