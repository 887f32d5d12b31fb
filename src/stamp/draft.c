#include "stamp/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/path.h"
#include "io/folder.h"
#include "io/interrupt.h"
#include "io/source.h"

static void discard(void *resource)
{
    Draft *draft = resource;
    if (draft->descriptor >= 0)
        close(draft->descriptor);
    if (draft->descriptor >= 0 && draft->path)
        unlink(draft->path);
    release_signals(&draft->held);
}

static const Error *cannot_write(Arena *arena, const char *path)
{
    const Error *cause = error_from_errno(arena, errno);
    return error_about(arena, str_format(arena, "cannot write %s", path), cause);
}

const Error *draft_open(Arena *arena, const char *path, Draft **opened)
{
    Draft *draft = *opened = NEW(arena, Draft);
    struct stat old;
    char real[PATH_MAX];
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return error_new(arena, ERROR_USAGE, "cannot write %s: it is not a regular file", path);
    uint64_t unique;
    // glibc 2.17 has no function for this call.
    if (syscall(SYS_getrandom, &unique, sizeof unique, 0) < 0 || (exists && !realpath(path, real)))
        return cannot_write(arena, path);
    draft->descriptor = -1;
    draft->final_path = exists ? str_copy(arena, real) : path; // a link stays a link
    draft->path = str_format(arena, "%s/.gpuvet-%" PRIx64 ".tmp",
                             path_folder(arena, draft->final_path), unique);
    hold_signals(&draft->held);
    arena_defer(arena, discard, draft);
    draft->descriptor = open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->descriptor < 0 || (exists && fchmod(draft->descriptor, old.st_mode & 0777) != 0))
        return cannot_write(arena, path);
    return NULL;
}

bool draft_write(const Draft *draft, const void *bytes, size_t size)
{
    for (const char *at = bytes, *end = at + size; at < end;) {
        ssize_t written = write(draft->descriptor, at, (size_t)(end - at));
        if (written < 0 && errno != EINTR)
            return false;
        at += MAX(written, 0);
    }
    errno = EINTR;
    return !is_interrupted();
}

const Error *draft_commit(Arena *arena, Draft *draft)
{
    // Some file systems report a full disk only when they are flushed.
    if (fsync(draft->descriptor) != 0 || rename(draft->path, draft->final_path) != 0)
        return cannot_write(arena, draft->final_path);
    draft->path = NULL;
    release_signals(&draft->held);
    return NULL;
}

static bool holds(Arena *arena, const char *path, const char *text)
{
    Source file;
    if (source_open(arena, arena, path, &file) || file.size != strlen(text))
        return false;
    return str_equal(source_load(arena, file, 0, file.size), text);
}

const Error *check_replaceable(Arena *arena, const char *path)
{
    enum { HEAD_BYTES = 64 << 10 };
    SCRATCH(scratch, arena);
    Source file;
    if (!is_file(path) || source_open(scratch, scratch, path, &file))
        return NULL;
    size_t size = MIN(file.size, HEAD_BYTES);
    const char *head = source_load(scratch, file, 0, size);
    return head && strlen(head) < size ? error_new(arena, ERROR_USAGE,
                                                   "%s: is a package or another binary file, and "
                                                   "the output would replace it; name a new file",
                                                   path)
                                       : NULL;
}

static const Error *replace(Arena *arena, const char *path, const char *text)
{
    Draft *draft;
    TRY(check_replaceable(arena, path));
    TRY(draft_open(arena, path, &draft));
    return draft_write(draft, text, strlen(text)) ? draft_commit(arena, draft)
                                                  : cannot_write(arena, path);
}

const Error *write_if_changed(Arena *arena, const char *path, const char *text, Outputs *outputs)
{
    SCRATCH(scratch, arena);
    bool is_changed = !holds(scratch, path, text);
    PUSH(arena, outputs, {path, is_changed});
    return is_changed ? error_copy(arena, replace(scratch, path, text)) : NULL;
}
