// Writes events. The record is opened for each write: a program may close a descriptor that it does
// not know of, and then get the same number for a file of its own.
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

#include "tracer.h"

enum { MAX_FOLDER = 512 };

static char folder[MAX_FOLDER];

// A compiler may call these two for any struct. `volatile` keeps it from making them call
// themselves.
void *memset(void *to, int byte, size_t size);
void *memcpy(void *to, const void *from, size_t size);

void *memset(void *to, int byte, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = (char)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    while (size--)
        ((volatile char *)to)[size] = ((const char *)from)[size];
    return to;
}

void append(Buffer *buffer, const char *text)
{
    while (*text && buffer->length + 1 < buffer->capacity)
        buffer->chars[buffer->length++] = *text++;
    buffer->chars[buffer->length] = '\0';
}

void append_number(Buffer *buffer, unsigned long number)
{
    char digits[24], *at = digits + sizeof digits;
    *--at = '\0';
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    append(buffer, at);
}

const char *after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

static void end_field(Buffer *events)
{
    events->length += events->length + 1 < events->capacity;
}

void add_event(Buffer *events, EventKind kind, long process, const char *first, const char *second)
{
    const char start[] = {'\n', (char)kind, '\0'};
    append(events, start);
    append_number(events, (unsigned long)process);
    end_field(events);
    append(events, first);
    end_field(events);
    append(events, second);
    end_field(events);
}

bool find_record(char *const *variables)
{
    for (; *variables; variables++) {
        const char *value = after(*variables, RECORD_VARIABLE "=");
        if (value)
            append(&BUFFER_OF(folder), value);
    }
    return *folder;
}

typedef struct {
    char text[MAX_FOLDER + 16];
} PartPath;

static const char *part_path(PartPath *path, const char *part)
{
    Buffer buffer = BUFFER_OF(path->text);
    append(&buffer, folder);
    append(&buffer, "/");
    append(&buffer, part);
    return path->text;
}

static void retire_part(const char *current)
{
    PartPath other;
    SYSTEM(linkat, AT_FDCWD, current, AT_FDCWD, part_path(&other, FIRST_PART));
    SYSTEM(renameat, AT_FDCWD, current, AT_FDCWD, part_path(&other, OLDER_PART));
}

// Checks the limit on file size, since a write past `ulimit -f` would kill the program.
static bool may_write(void)
{
    struct rlimit limit = {0};
    SYSTEM(getrlimit, RLIMIT_FSIZE, &limit, 0, 0);
    return limit.rlim_cur >= 2UL * PART_SIZE;
}

void write_events(Buffer *events)
{
    size_t length = events->length;
    events->length = 0;
    if (!length || !may_write())
        return;
    PartPath path;
    long file = SYSTEM(openat, AT_FDCWD, part_path(&path, CURRENT_PART),
                       O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return;
    long written = SYSTEM(write, file, events->chars, length, 0);
    long end = SYSTEM(lseek, file, 0, SEEK_CUR, 0);
    SYSTEM(close, file, 0, 0, 0);
    // Only the write that fills the part retires it, unless that writer was killed.
    if (end >= PART_SIZE && (end - written < PART_SIZE || end > PART_SIZE + PART_SIZE / 4))
        retire_part(path.text);
}
