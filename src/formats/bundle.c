#include "formats/bundle.h"

#include <inttypes.h>
#include <string.h>

#include "base/budget.h"
#include "formats/bundle_stream.h"

enum {
    MAX_ENTRIES = 4096,
    MAX_ID_LENGTH = 1024,
    MAX_PLAIN_BYTES = 1 << 30, // the most that is decompressed from one bundle
    BLOCK_BYTES = 128 * 1024,  // zstd decodes this much to give the first byte
    NEWEST_VERSION = 3,
    MAGIC_LENGTH = sizeof BUNDLE_MAGIC - 1,
};

// The header of a compressed bundle.
typedef struct {
    Compression compression;
    uint64_t header_size, plain_size;
    uint64_t total_size; // 0: only decompressing all of it tells
} Wrapping;

static const Error *broken(Arena *arena, Source bundle, const char *state, const char *why)
{
    return error_new(arena, ERROR_DAMAGED, "is %s: the offload bundle at byte %" PRIu64 " %s",
                     state, bundle.start, why);
}

static const Error *cut_short(Arena *arena, Source bundle)
{
    return broken(arena, bundle, "cut short", "lacks its end");
}

// Version 3 widened the sizes from four bytes to eight, and version 1 has no total.
static const Error *read_wrapping(Arena *arena, Source source, Wrapping *wrapping)
{
    enum { METHOD_ZLIB, METHOD_ZSTD, HASH_BYTES = 8 };
    struct {
        char magic[4];
        uint16_t version, method;
    } head;
    *wrapping = (Wrapping){COMPRESSION_NONE, .plain_size = source.size};
    if (!source_read(source, 0, sizeof head, &head))
        return cut_short(arena, source);
    if (memcmp(head.magic, COMPRESSED_BUNDLE_MAGIC, sizeof head.magic) != 0)
        return NULL;
    if (head.version == 0 || head.version > NEWEST_VERSION || head.method > METHOD_ZSTD)
        return error_new(
            arena, ERROR_UNSUPPORTED,
            "has a compressed offload bundle of version %u and method %u; gpuvet reads "
            "versions 1 to %d, with zlib or zstd",
            head.version, head.method, NEWEST_VERSION);
    size_t width = head.version < 3 ? 4 : 8, total_width = head.version > 1 ? width : 0;
    *wrapping = (Wrapping){head.method == METHOD_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_ZLIB,
                           sizeof head + total_width + width + HASH_BYTES};
    if (!source_read(source, sizeof head, total_width, &wrapping->total_size) ||
        !source_read(source, sizeof head + total_width, width, &wrapping->plain_size) ||
        source.size < MAX(wrapping->header_size, wrapping->total_size))
        return cut_short(arena, source);
    if (total_width && wrapping->total_size <= wrapping->header_size)
        return broken(arena, source, "damaged", "is smaller than its header");
    if (!total_width && wrapping->plain_size > MAX_PLAIN_BYTES)
        return error_new(arena, ERROR_LIMIT, "has a version 1 offload bundle of more than %d GiB",
                         MAX_PLAIN_BYTES >> 30);
    return NULL;
}

static BundleStream *open_stream(Arena *arena, Source source, const Wrapping *wrapping)
{
    if (wrapping->compression)
        budget_spend(arena, MIN(wrapping->plain_size, BLOCK_BYTES));
    if (wrapping->total_size)
        source = source_slice(source, 0, wrapping->total_size);
    return bundle_stream_open(arena, source_from(source, wrapping->header_size),
                              wrapping->compression);
}

bool bundle_id_target(const char *id, Target *target)
{
    if (!strstr(id, "-amd-amdhsa"))
        return false;
    const char *name = strstr(id, strstr(id, "-spirv") ? "-amdgcnspirv" : "-gfx");
    const char *end = name ? target_scan_gfx(name + 1, target) : NULL;
    if (!end || *end)
        *target = (Target){strstr(id, "-spirv") ? CODE_SPIRV : CODE_GFX, ARCH_AMD};
    return true;
}

typedef struct {
    Arena *arena;
    Source source;
    Wrapping wrapping;
    BundleStream *stream;
    uint64_t position, end; // in the plain bundle; `end` is that of its last entry
} Reader;

static const Error *take(Reader *reader, void *into, size_t size)
{
    reader->position += size;
    if (reader->position <= reader->wrapping.plain_size &&
        bundle_stream_read(reader->stream, into, size))
        return NULL;
    if (!reader->wrapping.compression)
        return cut_short(reader->arena, reader->source);
    return broken(reader->arena, reader->source, "cut short or damaged", "does not decompress");
}

static const Error *read_entry(Reader *reader, Container *container)
{
    struct {
        uint64_t offset, size, id_length;
    } header = {0};
    char id[MAX_ID_LENGTH + 1];
    if (!budget_spend(reader->arena, BUDGET_ITEM))
        return budget_error(reader->arena);
    TRY(take(reader, &header, sizeof header));
    if (header.id_length > MAX_ID_LENGTH)
        return broken(reader->arena, reader->source, "damaged", "has an overlong id");
    TRY(take(reader, id, header.id_length));
    id[header.id_length] = '\0';
    if (!source_holds((Source){.size = reader->wrapping.plain_size}, header.offset, header.size))
        return cut_short(reader->arena, reader->source);
    reader->end = MAX(reader->end, header.offset + header.size);
    CodeForm form = {.compression = reader->wrapping.compression};
    uint64_t base = form.compression ? 0 : reader->source.start;
    if (header.size && bundle_id_target(id, &form.target))
        PUSH(reader->arena, &container->entries,
             {form, false, base + header.offset, header.size, header.size});
    return NULL;
}

static const Error *read_entries(Reader *reader, Container *container)
{
    char magic[MAGIC_LENGTH] = "";
    uint64_t count = 0;
    TRY(take(reader, magic, sizeof magic));
    if (memcmp(magic, BUNDLE_MAGIC, sizeof magic) != 0)
        return error_new(reader->arena, ERROR_DAMAGED,
                         "is damaged: what stands at byte %" PRIu64 " is not an offload bundle",
                         reader->source.start);
    TRY(take(reader, &count, sizeof count));
    if (count > MAX_ENTRIES)
        return error_new(reader->arena, ERROR_LIMIT,
                         "has an offload bundle with more than %d entries", MAX_ENTRIES);
    while (count--)
        TRY(read_entry(reader, container));
    return NULL;
}

// The entries are compressed together, so each is given its share of the stored bytes.
static void share_stored_size(Container *container, uint64_t plain_size)
{
    EACH (entry, &container->entries)
        entry->stored_size =
            (uint64_t)((double)container->size * (double)entry->plain_size / (double)plain_size);
}

const Error *bundle_read(Arena *arena, Source source, Container *container)
{
    SCRATCH(scratch, arena);
    Reader reader = {arena, source};
    const Wrapping *wrapping = &reader.wrapping;
    *container = (Container){.offset = source.start};
    TRY(read_wrapping(arena, source, &reader.wrapping));
    reader.stream = open_stream(scratch, source, wrapping);
    TRY(read_entries(&reader, container));
    if (!wrapping->compression) {
        container->size = MAX(reader.position, reader.end);
        return NULL;
    }
    container->size = wrapping->total_size;
    if (!container->size) {
        uint64_t stored =
            bundle_stream_finish(reader.stream, wrapping->plain_size - reader.position);
        if (!stored)
            return broken(arena, source, "cut short or damaged", "does not decompress");
        container->size = wrapping->header_size + stored;
    }
    share_stored_size(container, wrapping->plain_size);
    return NULL;
}

struct BundleContents {
    Source file;
    BundleStream *stream; // NULL unless it is compressed
    char *plain;
    size_t room, filled;
};

BundleContents *bundle_open(Arena *arena, Source file, const Container *container)
{
    BundleContents *contents = NEW(arena, BundleContents);
    contents->file = file;
    Source stored = source_slice(file, container->offset, container->size);
    Wrapping wrapping;
    if (!container->entries.items[0].form.compression || read_wrapping(arena, stored, &wrapping))
        return contents;
    contents->stream = open_stream(arena, stored, &wrapping);
    contents->room = MIN(wrapping.plain_size, MAX_PLAIN_BYTES);
    contents->plain = arena_buffer(arena, contents->room);
    return contents;
}

Source bundle_payload(BundleContents *contents, const Entry *entry)
{
    if (!entry->form.compression)
        return source_slice(contents->file, entry->offset, entry->plain_size);
    uint64_t end = entry->offset + entry->plain_size;
    if (end > contents->filled && end <= contents->room &&
        bundle_stream_read(contents->stream, contents->plain + contents->filled,
                           end - contents->filled))
        contents->filled = end;
    return source_slice(source_of_memory(contents->plain, contents->filled), entry->offset,
                        entry->plain_size);
}
