#include "io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/path.h"

Spool spool_prepare(Arena *owner, const Host *host)
{
    const char *folder = host_variable(host, "TMPDIR");
    return (Spool){.owner = owner, .folder = folder && *folder ? folder : "/var/tmp"};
}

static const Error *failure(Arena *arena, const Spool *spool, int number)
{
    return error_new(arena, ERROR_UNREADABLE, "cannot unpack into %s: %s; TMPDIR names the folder",
                     spool->folder, error_from_errno(arena, number)->message);
}

// Not O_TMPFILE, which NFS and some container file systems lack.
static const Error *create(Arena *arena, Spool *spool)
{
    char *name = str_copy(arena, path_join(arena, spool->folder, "gpuvet-XXXXXX"));
    spool->descriptor = mkostemp(name, O_CLOEXEC);
    if (spool->descriptor < 0)
        return failure(arena, spool, errno);
    unlink(name);
    spool->all = source_of_descriptor(spool->owner, spool->descriptor, INT64_MAX);
    return NULL;
}

const Error *spool_reserve(Arena *arena, Spool *spool, uint64_t size, Source *room)
{
    if (!spool->all.file)
        TRY(create(arena, spool));
    *room = source_slice(spool->all, spool->used, size);
    spool->used += size;
    return NULL;
}

const Error *spool_write(Arena *arena, const Spool *spool, Source room, uint64_t offset,
                         const void *bytes, size_t size)
{
    if (!source_holds(room, offset, size))
        return error_new(arena, ERROR_DAMAGED, "is damaged: it is longer than its header says");
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(spool->descriptor, (const char *)bytes + done, size - done,
                               (off_t)(room.start + offset + done));
        if (count < 0 && errno != EINTR)
            return failure(arena, spool, errno);
        done += (size_t)MAX(count, 0);
    }
    return NULL;
}

const Error *spool_settle(Arena *arena, const Spool *spool)
{
    bool failed = spool->all.file && ftruncate(spool->descriptor, (off_t)spool->used) != 0;
    return failed ? failure(arena, spool, errno) : NULL;
}
