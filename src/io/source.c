#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/failed_reads.h"

struct OpenFile {
    int descriptor;
    atomic_int failure; // an errno
    atomic_bool shrank;
    Arena *owner;
    const char *path;   // NULL if it has none
    ReadFunction *read; // if set, it stands in for the descriptor
    void *context;
};

enum { PAGE_BYTES = 4096, SMALL_READ_BYTES = 1024 };

struct ReadAhead {
    uint64_t file_end, at;
    size_t size;
    char bytes[SMALL_READ_BYTES];
};

static void close_file(void *descriptor)
{
    close((int)(intptr_t)descriptor);
}

// The descriptor is handed over first, so that it is closed even if no memory is left.
Source source_of_descriptor(Arena *owner, int descriptor, uint64_t size)
{
    arena_defer(owner, close_file, (void *)(intptr_t)descriptor); // NOLINT(performance-*)
    OpenFile *file = NEW(owner, OpenFile);
    file->descriptor = descriptor;
    file->owner = owner;
    return (Source){.file = file, .size = size};
}

static const Error *check_regular(Arena *arena, const char *path, int result,
                                  const struct stat *status)
{
    if (result != 0)
        return failed_read(arena, path);
    if (S_ISREG(status->st_mode))
        return NULL;
    return error_new(arena, ERROR_UNREADABLE, "is a %s, not a regular file",
                     S_ISDIR(status->st_mode) ? "folder" : "pipe, socket or device");
}

const Error *source_open_listed(Arena *arena, Arena *owner, const char *path, Source *source)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return failed_read(arena, path);
    Source opened = source_of_descriptor(owner, descriptor, 0);
    struct stat status;
    TRY(check_regular(arena, path, fstat(descriptor, &status), &status));
    *source = opened;
    source->size = (uint64_t)status.st_size;
    source->file->path = str_copy(owner, path);
    budget_add_inode(owner, status.st_ino, source->size);
    return NULL;
}

// Opening a pipe can block and opening a device can act on it, so look first.
const Error *source_open(Arena *arena, Arena *owner, const char *path, Source *source)
{
    struct stat status;
    TRY(check_regular(arena, path, stat(path, &status), &status));
    return source_open_listed(arena, owner, path, source);
}

Source source_of_memory(const void *bytes, size_t size)
{
    return (Source){.memory = bytes, .size = size};
}

Source source_of_function(Arena *owner, ReadFunction *read, void *context, uint64_t size)
{
    OpenFile *file = NEW(owner, OpenFile);
    file->read = read;
    file->context = context;
    return (Source){.file = file, .size = size};
}

Source source_as_file(Arena *owner, Source source)
{
    source.origin += source.start;
    source.start = 0;
    source.ahead = arena_buffer(owner, sizeof *source.ahead);
    source.ahead->file_end = source.origin + source.size;
    source.ahead->at = source.ahead->size = 0;
    return source;
}

bool source_holds(Source source, uint64_t offset, uint64_t size)
{
    return offset <= source.size && size <= source.size - offset;
}

Source source_slice(Source source, uint64_t offset, uint64_t size)
{
    bool inside = source_holds(source, offset, size);
    source.start += inside ? offset : 0;
    source.size = inside ? size : 0;
    return source;
}

Source source_from(Source source, uint64_t offset)
{
    return source_slice(source, offset, source.size - MIN(offset, source.size));
}

// Some readers would take a failed read for an absent fact, so it ends the whole question. The
// files of /sys also stop early, but they keep their size.
static void note_shrinking(OpenFile *file, uint64_t offset)
{
    struct stat status;
    file->shrank = true;
    if (file->path && fstat(file->descriptor, &status) == 0 && (uint64_t)status.st_size <= offset)
        arena_set_fatal_error(file->owner, file->path, "became shorter while it was being read");
}

static bool read_file(OpenFile *file, uint64_t offset, size_t size, char *into)
{
    if (file->read) {
        int failure = file->read(file->context, offset, size, into);
        if (failure)
            file->failure = failure;
        return !failure;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, into + done, size - done, (off_t)(offset + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            note_shrinking(file, offset + done);
            return false;
        } else if (errno != EINTR) {
            file->failure = errno;
            failed_reads_note(file->owner, file->path ? file->path : "a temporary file", errno);
            return false;
        }
    }
    return true;
}

// Never reads on into another page, which the kernel might have to fetch.
static bool read_small(OpenFile *file, ReadAhead *ahead, uint64_t offset, size_t size, char *into)
{
    if (offset < ahead->at || offset + size > ahead->at + ahead->size) {
        uint64_t page_end = (offset + size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
        size_t length = MIN(MIN(page_end, ahead->file_end) - offset, sizeof ahead->bytes);
        ahead->at = offset;
        ahead->size = read_file(file, offset, length, ahead->bytes) ? length : 0;
        if (ahead->size < size)
            return false;
    }
    memcpy(into, ahead->bytes + (offset - ahead->at), size);
    return true;
}

bool source_read(Source source, uint64_t offset, size_t size, void *into)
{
    if (!source_holds(source, offset, size))
        return false;
    if (size == 0)
        return true;
    offset += source.origin + source.start;
    if (!source.file) {
        memcpy(into, source.memory + offset, size);
        return true;
    }
    return source.ahead && size <= SMALL_READ_BYTES
               ? read_small(source.file, source.ahead, offset, size, into)
               : read_file(source.file, offset, size, into);
}

// Taking fresh pages one by one costs more than filling them, and PyTorch has 7 MB of symbol names.
static void prefer_huge_pages(char *bytes, size_t size)
{
    enum { HUGE_PAGE_BYTES = 2 << 20 };
    size_t before = -(uintptr_t)bytes % HUGE_PAGE_BYTES;
    if (size >= before + HUGE_PAGE_BYTES)
        madvise(bytes + before, (size - before) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES, MADV_HUGEPAGE);
}

void *source_load(Arena *arena, Source source, uint64_t offset, uint64_t size)
{
    if (!source_holds(source, offset, size))
        return NULL;
    char *bytes = arena_buffer(arena, size + 1);
    prefer_huge_pages(bytes, size);
    bytes[size] = '\0';
    return source_read(source, offset, size, bytes) ? bytes : NULL;
}

const char *source_peek_text(Source source, uint64_t offset, char *buffer, size_t size)
{
    Source rest = source_from(source, offset);
    size_t length = MIN(rest.size, size - 1);
    buffer[source_read(rest, 0, length, buffer) ? length : 0] = '\0';
    return buffer;
}

const Error *source_load_text(Arena *arena, Source file, size_t most, char **text)
{
    if (file.size > most)
        return error_new(arena, ERROR_LIMIT, "is larger than %zu bytes", most);
    *text = source_load(arena, file, 0, file.size);
    return source_failure(arena, file);
}

const Error *source_failure(Arena *arena, Source source)
{
    if (source.file && source.file->shrank)
        return error_new(arena, ERROR_UNREADABLE, "became shorter while it was being read");
    return source.file && source.file->failure ? error_from_errno(arena, source.file->failure)
                                               : NULL;
}
