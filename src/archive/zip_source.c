// Lets libzip read a Source, so that a zip file is opened once and read like any other.
#include "archive/libraries.h"

#include <errno.h>
#include <string.h>

// libzip asks for a few bytes at a time.
enum { BUFFER_SIZE = 32 << 10 };

typedef struct {
    Source file;
    uint64_t position, buffer_start, buffer_end;
    zip_error_t error;
    char buffer[BUFFER_SIZE];
} Cursor;

static zip_int64_t read_some(Cursor *cursor, void *into, zip_uint64_t size)
{
    uint64_t at = cursor->position;
    if (at < cursor->buffer_start || at >= cursor->buffer_end) {
        size_t length = MIN(cursor->file.size - at, BUFFER_SIZE);
        cursor->buffer_start = cursor->buffer_end = at;
        if (!source_read(cursor->file, at, length, cursor->buffer)) {
            libzip.error_set(&cursor->error, ZIP_ER_READ, EIO);
            return -1;
        }
        cursor->buffer_end += length;
    }
    size = MIN(size, cursor->buffer_end - at);
    memcpy(into, cursor->buffer + (at - cursor->buffer_start), size);
    cursor->position += size;
    return (zip_int64_t)size;
}

static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    Cursor *cursor = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ: // libzip calls again for the rest
        return read_some(cursor, data, size);
    case ZIP_SOURCE_STAT:
        *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = cursor->file.size};
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_SEEK: {
        zip_int64_t place = libzip.source_seek_compute_offset(cursor->position, cursor->file.size,
                                                              data, size, &cursor->error);
        cursor->position = place < 0 ? cursor->position : (uint64_t)place;
        return MIN(place, 0);
    }
    case ZIP_SOURCE_TELL:
        return (zip_int64_t)cursor->position;
    case ZIP_SOURCE_ERROR:
        return libzip.error_to_data(&cursor->error, data, size);
    default: // there is nothing to open or close
        return 0;
    }
}

static void discard_zip(void *zip)
{
    libzip.discard(zip);
}

zip_t *zip_open_source(Arena *owner, Source file, zip_error_t *error)
{
    Cursor *cursor = NEW(owner, Cursor);
    cursor->file = file;
    zip_source_t *source = libzip.source_function_create(serve, cursor, error);
    zip_t *zip = source ? libzip.open_from_source(source, ZIP_RDONLY, error) : NULL;
    if (zip)
        arena_defer(owner, discard_zip, zip);
    else
        libzip.source_free(source);
    return zip;
}
