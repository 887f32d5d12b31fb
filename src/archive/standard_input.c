// An archive that comes through standard input, as from `docker save`.
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/readers.h"
#include "base/budget.h"

enum { BLOCK_SIZE = 1 << 20, HEAD_SIZE = 512 };

static const Error *check_head(Arena *arena, bool (*is_archive)(Source), Source head)
{
    if (!head.size)
        return error_new(arena, ERROR_DAMAGED,
                         "standard input is empty, or has been read already; a pipe serves once");
    if (is_archive(head))
        return NULL;
    return error_new(arena, ERROR_UNSUPPORTED,
                     "standard input holds no image, package or archive; name any other file by "
                     "its path");
}

// `size` comes as the room in `block`, and is less only at the end.
static const Error *fill(Arena *arena, char *block, size_t *size)
{
    size_t done = 0;
    for (ssize_t count; done < *size && (count = read(STDIN_FILENO, block + done, *size - done));) {
        if (count < 0 && errno != EINTR)
            return error_from_errno(arena, errno);
        done += (size_t)MAX(count, 0);
    }
    *size = done;
    return NULL;
}

static const Error *copy_pipe(Unpacking *unpacking, bool (*is_archive)(Source), Source *file)
{
    Arena *arena = unpacking->arena;
    Spool *spool = &unpacking->spool;
    SCRATCH(scratch, arena);
    char *block = arena_buffer(scratch, BLOCK_SIZE);
    size_t size = HEAD_SIZE;
    uint64_t start = spool->used;
    TRY(fill(arena, block, &size));
    TRY(check_head(arena, is_archive, source_of_memory(block, size)));
    while (size) {
        Source room;
        if (spool->used - start > (uint64_t)ARCHIVE_MAX_TOTAL_GIB << 30)
            return error_new(arena, ERROR_LIMIT, "is larger than %d GiB", ARCHIVE_MAX_TOTAL_GIB);
        TRY(spool_reserve(arena, spool, size, &room));
        TRY(spool_write(arena, spool, room, 0, block, size));
        size = BLOCK_SIZE;
        TRY(fill(arena, block, &size));
    }
    *file = source_slice(spool->all, start, spool->used - start);
    return NULL;
}

const Error *open_standard_input(Unpacking *unpacking, bool (*is_archive)(Source head),
                                 Source *file)
{
    Arena *arena = unpacking->arena;
    struct stat status;
    if (fstat(STDIN_FILENO, &status) != 0)
        return error_from_errno(arena, errno);
    if (isatty(STDIN_FILENO))
        return error_new(arena, ERROR_USAGE, "standard input is a terminal; pipe an image into it");
    if (S_ISREG(status.st_mode)) {
        int descriptor = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
        if (descriptor < 0)
            return error_from_errno(arena, errno);
        *file = source_of_descriptor(unpacking->spool.owner, descriptor, (uint64_t)status.st_size);
        TRY(check_head(arena, is_archive, *file));
    } else {
        TRY(copy_pipe(unpacking, is_archive, file));
    }
    budget_add_file(arena, file->size);
    return NULL;
}
