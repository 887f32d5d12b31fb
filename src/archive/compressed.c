#include "archive/compressed.h"

#include <errno.h>
#include <string.h>

#include "archive/gzip.h"
#include "archive/libarchive.h"
#include "io/search.h"

enum { BLOCK_SIZE = 64 << 10 };

typedef struct {
    size_t offset;
    Needle magic;
    int filter;
    int (*support)(struct archive *); // NULL for gzip, which has a reader of its own
} Method;

static const Method methods[] = {
    {0, NEEDLE(GZIP_MAGIC)},
    {4, NEEDLE("1AY&SY"), ARCHIVE_FILTER_BZIP2, archive_read_support_filter_bzip2},
    {0, NEEDLE("\3757zXZ"), ARCHIVE_FILTER_XZ, archive_read_support_filter_xz},
    {0, NEEDLE("\x28\xB5\x2F\xFD"), ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd},
    {1, NEEDLE("\x2A\x4D\x18"), ARCHIVE_FILTER_ZSTD, archive_read_support_filter_zstd}, // pzstd
};

struct Compressed {
    Source file;
    const Method *method;
    Gzip *gzip;
    ArchiveReader reader;
    bool is_open, has_ended;
    uint64_t position;
    char block[BLOCK_SIZE];
};

static const Method *method_of(Source file)
{
    char head[8];
    EACH_ROW (method, methods)
        if (source_read(file, method->offset, method->magic.length, head) &&
            memcmp(head, method->magic.bytes, method->magic.length) == 0)
            return method;
    return NULL;
}

bool is_compressed(Source file)
{
    return method_of(file) != NULL;
}

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
    Compressed *compressed = context;
    size_t size = MIN(compressed->file.size - compressed->position, BLOCK_SIZE);
    if (!source_read(compressed->file, compressed->position, size, compressed->block)) {
        archive_set_error(archive, EIO, "it cannot be read");
        return -1;
    }
    compressed->position += size;
    *block = compressed->block;
    return (la_ssize_t)size;
}

Compressed *compressed_begin(Arena *arena, Source file)
{
    const Method *method = method_of(file);
    if (!method)
        return NULL;
    Compressed *compressed = NEW(arena, Compressed);
    compressed->file = file;
    compressed->method = method;
    if (method->support)
        compressed->reader = archive_reader_create(arena, read_block, NULL, compressed);
    else
        compressed->gzip = gzip_begin(arena, file);
    return compressed;
}

// The filter is named, since libarchive would otherwise unpack layer after layer. Any answer but OK
// from `support` means that it would start an outside program.
static bool open_filter(Compressed *compressed)
{
    struct archive *archive = compressed->reader.archive;
    return compressed->method->support(archive) == ARCHIVE_OK &&
           archive_read_append_filter(archive, compressed->method->filter) == ARCHIVE_OK &&
           archive_read_support_format_raw(archive) == ARCHIVE_OK &&
           archive_read_open1(archive) == ARCHIVE_OK &&
           archive_read_next_header2(archive, compressed->reader.entry) == ARCHIVE_OK;
}

const char *compressed_read(Compressed *compressed, const void **block, size_t *size)
{
    *block = compressed->block;
    *size = compressed->gzip ? BLOCK_SIZE : 0;
    if (compressed->gzip)
        return gzip_read(compressed->gzip, compressed->block, size);
    if (compressed->has_ended)
        return NULL;
    la_int64_t offset;
    compressed->is_open = compressed->is_open || open_filter(compressed);
    int status = compressed->is_open
                     ? archive_read_data_block(compressed->reader.archive, block, size, &offset)
                     : ARCHIVE_FATAL;
    compressed->has_ended = status != ARCHIVE_OK;
    if (status == ARCHIVE_OK || status == ARCHIVE_EOF)
        return NULL;
    const char *cause = archive_error_string(compressed->reader.archive);
    return cause ? cause : "it ends too soon";
}

uint64_t compressed_position(const Compressed *compressed)
{
    return compressed->gzip ? gzip_position(compressed->gzip) : compressed->position;
}
