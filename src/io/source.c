#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct OpenFile {
    int descriptor;
    int failure; // an errno
    bool shrank;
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
    return (Source){.file = file, .size = size};
}

const Error *source_open(Arena *arena, Arena *owner, const char *path, Source *source)
{
    // Opening a pipe can block and opening a device can act on it, so look first.
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(arena, errno);
    if (!S_ISREG(status.st_mode))
        return error_new(arena, ERROR_UNREADABLE, "is a %s, not a regular file",
                         S_ISDIR(status.st_mode) ? "folder" : "pipe, socket or device");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return error_from_errno(arena, errno);
    *source = source_of_descriptor(owner, descriptor, (uint64_t)status.st_size);
    return NULL;
}

Source source_of_memory(const void *bytes, size_t size)
{
    return (Source){.memory = bytes, .size = size};
}

Source source_as_file(Source source)
{
    source.origin += source.start;
    source.start = 0;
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

static bool read_file(OpenFile *file, uint64_t offset, size_t size, char *into)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file->descriptor, into + done, size - done, (off_t)(offset + done));
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            file->shrank = true;
            return false;
        } else if (errno != EINTR) {
            file->failure = errno;
            return false;
        }
    }
    return true;
}

bool source_read(Source source, uint64_t offset, size_t size, void *into)
{
    if (!source_holds(source, offset, size))
        return false;
    if (source.file)
        return read_file(source.file, source.origin + source.start + offset, size, into);
    if (size)
        memcpy(into, source.memory + source.origin + source.start + offset, size);
    return true;
}

void *source_load(Arena *arena, Source source, uint64_t offset, uint64_t size)
{
    if (!source_holds(source, offset, size))
        return NULL;
    char *bytes = arena_buffer(arena, size + 1);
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

const Error *read_text_file(Arena *arena, const char *path, size_t most, char **text)
{
    SCRATCH(scratch, arena);
    Source file = {0};
    *text = NULL;
    TRY(source_open(arena, scratch, path, &file));
    return source_load_text(arena, file, most, text);
}

const Error *source_failure(Arena *arena, Source source)
{
    if (source.file && source.file->shrank)
        return error_new(arena, ERROR_UNREADABLE, "became shorter while it was being read");
    return source.file && source.file->failure ? error_from_errno(arena, source.file->failure)
                                               : NULL;
}
