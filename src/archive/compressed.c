#include "archive/compressed.h"

#include <errno.h>
#include <string.h>

#include "archive/gzip.h"
#include "archive/libraries.h"
#include "archive/zstd_file.h"
#include "base/budget.h"
#include "io/search.h"

enum { BLOCK_SIZE = 64 << 10 };

// libarchive keeps unpacking nested layers for as long as it recognises them, and a few layers can
// take for ever. So each file is preceded by a stream of its own kind that holds one zero byte,
// which stops that after one layer.
#define BZIP2_ZERO                                                                                 \
    "\x42\x5A\x68\x31\x31\x41\x59\x26\x53\x59\xB1\xF7\x40\x4B\x00\x00\x00\x40\x00\x40\x00\x20"     \
    "\x00\x21\x18\x46\x82\xEE\x48\xA7\x0A\x12\x16\x3E\xE8\x09\x60"
#define XZ_ZERO                                                                                    \
    "\xFD\x37\x7A\x58\x5A\x00\x00\x00\xFF\x12\xD9\x41\x02\x00\x21\x01\x0C\x00\x00\x00\x8F\x98"     \
    "\x41\x9C\x01\x00\x00\x00\x00\x00\x00\x00\x00\x01\x11\x01\xAD\xA6\x58\x04\x06\x72\x9E\x7A"     \
    "\x01\x00\x00\x00\x00\x00\x59\x5A"

typedef enum { READER_GZIP, READER_ZSTD, READER_LIBARCHIVE } ReaderKind;

typedef struct {
    size_t offset;
    Needle magic;
    ReaderKind reader;
    Needle zero;
    int (**support)(struct archive *);
    uint64_t extra_cost;
} Method;

static const Method methods[] = {
    {0, NEEDLE(GZIP_MAGIC), READER_GZIP},
    {0, NEEDLE("\x28\xB5\x2F\xFD"), READER_ZSTD},
    {1, NEEDLE("\x2A\x4D\x18"), READER_ZSTD}, // pzstd
    {4, NEEDLE("1AY&SY"), READER_LIBARCHIVE, NEEDLE(BZIP2_ZERO),
     &libarchive.read_support_filter_bzip2, BZIP2_EXTRA_COST},
    {0, NEEDLE("\3757zXZ"), READER_LIBARCHIVE, NEEDLE(XZ_ZERO), &libarchive.read_support_filter_xz,
     XZ_EXTRA_COST},
};

struct Compressed {
    Arena *arena;
    Source file;
    const Method *method;
    Gzip *gzip;
    Zstd *zstd;
    ArchiveReader reader;
    bool has_given_zero, is_open, has_ended;
    uint64_t position;
    char block[BLOCK_SIZE], plain[BLOCK_SIZE];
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
    if (!compressed->has_given_zero) {
        compressed->has_given_zero = true;
        *block = compressed->method->zero.bytes;
        return (la_ssize_t)compressed->method->zero.length;
    }
    size_t size = MIN(compressed->file.size - compressed->position, BLOCK_SIZE);
    if (!source_read(compressed->file, compressed->position, size, compressed->block)) {
        libarchive.set_error(archive, EIO, "it cannot be read");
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
    compressed->arena = arena;
    compressed->file = file;
    compressed->method = method;
    if (method->reader == READER_GZIP)
        compressed->gzip = gzip_begin(arena, file);
    else if (method->reader == READER_ZSTD)
        compressed->zstd = zstd_begin(arena, file);
    else
        compressed->reader = archive_reader_create(arena, read_block, NULL, compressed);
    return compressed;
}

// Any result but OK from `support` means that libarchive would start an outside program.
static bool open_filter(Compressed *compressed)
{
    struct archive *archive = compressed->reader.archive;
    char zero;
    return (*compressed->method->support)(archive) == ARCHIVE_OK &&
           libarchive.read_support_format_raw(archive) == ARCHIVE_OK &&
           libarchive.read_open1(archive) == ARCHIVE_OK &&
           libarchive.read_next_header2(archive, compressed->reader.entry) == ARCHIVE_OK &&
           libarchive.read_data(archive, &zero, 1) == 1;
}

const char *compressed_read(Compressed *compressed, const void **block, size_t *size)
{
    *block = compressed->plain;
    *size = BLOCK_SIZE;
    if (compressed->gzip)
        return gzip_read(compressed->gzip, compressed->plain, size);
    if (compressed->zstd)
        return zstd_read(compressed->zstd, compressed->plain, size);
    *size = 0;
    if (compressed->has_ended)
        return NULL;
    struct archive *archive = compressed->reader.archive;
    compressed->is_open = compressed->is_open || open_filter(compressed);
    la_ssize_t count =
        compressed->is_open ? libarchive.read_data(archive, compressed->plain, BLOCK_SIZE) : -1;
    compressed->has_ended = count <= 0;
    *size = (size_t)MAX(count, 0);
    budget_spend(compressed->arena, compressed->method->extra_cost * *size);
    if (count >= 0)
        return NULL;
    return libarchive.error_string(archive) ? libarchive.error_string(archive) : "it ends too soon";
}

uint64_t compressed_position(const Compressed *compressed)
{
    if (compressed->zstd)
        return zstd_position(compressed->zstd);
    return compressed->gzip ? gzip_position(compressed->gzip) : compressed->position;
}
