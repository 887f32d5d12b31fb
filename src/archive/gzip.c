#include "archive/gzip.h"

#include <string.h>
#include <zlib.h>

enum { BLOCK_SIZE = 64 << 10, WITH_GZIP_HEADER = 16 };

struct Gzip {
    z_stream stream;
    Source file;
    uint64_t position;
    bool is_between_members;
    Bytef block[BLOCK_SIZE];
};

static void end_stream(void *stream)
{
    inflateEnd(stream);
}

static bool member_begins(Source file, uint64_t offset)
{
    char head[2];
    return source_read(file, offset, sizeof head, head) && !memcmp(head, GZIP_MAGIC, sizeof head);
}

Gzip *gzip_begin(Arena *arena, Source file)
{
    Gzip *gzip = NEW(arena, Gzip);
    gzip->file = file;
    if (inflateInit2(&gzip->stream, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK)
        arena_out_of_memory(arena);
    arena_defer(arena, end_stream, &gzip->stream);
    return gzip;
}

uint64_t gzip_position(const Gzip *gzip)
{
    return gzip->position - gzip->stream.avail_in;
}

// A file may be several members in a row, and padding may follow the last.
const char *gzip_read(Gzip *gzip, void *block, size_t *size)
{
    z_stream *stream = &gzip->stream;
    stream->next_out = block;
    stream->avail_out = (uInt)*size;
    while (stream->avail_out &&
           (!gzip->is_between_members || member_begins(gzip->file, gzip_position(gzip)))) {
        if (!stream->avail_in) {
            size_t count = MIN(gzip->file.size - gzip->position, BLOCK_SIZE);
            if (!source_read(gzip->file, gzip->position, count, gzip->block))
                return "it cannot be read";
            gzip->position += count;
            stream->next_in = gzip->block;
            stream->avail_in = (uInt)count;
        }
        int status = inflate(stream, Z_NO_FLUSH);
        gzip->is_between_members = status == Z_STREAM_END;
        if (gzip->is_between_members)
            inflateReset(stream);
        else if (status != Z_OK)
            return stream->msg ? stream->msg : "the gzip stream ends too soon";
    }
    *size -= stream->avail_out;
    return NULL;
}
