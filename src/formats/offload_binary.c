// What clang keeps in .llvm.offloading: one device image for each target, each with a header.
#include <inttypes.h>

#include "formats/formats.h"

enum { MAX_STRINGS = 16 }; // clang writes two or three

static const uint32_t magic = 0xAD10FF10;

typedef struct {
    uint32_t magic, version;
    uint64_t size, entry_at, entry_size;
} Header;

typedef struct {
    uint16_t image_kind, language;
    uint32_t flags;
    uint64_t strings_at, string_count, image_at, image_size;
} EntryHeader;

static void read_arch(Source whole, const EntryHeader *entry, OffloadBinary *binary)
{
    Source strings = source_from(whole, entry->strings_at);
    struct {
        uint64_t key_at, value_at;
    } pair;
    char key[8];
    for (size_t i = 0; i < MIN(entry->string_count, MAX_STRINGS); i++)
        if (source_read(strings, i * sizeof pair, sizeof pair, &pair) &&
            str_equal(source_peek_text(whole, pair.key_at, key, sizeof key), "arch"))
            source_peek_text(whole, pair.value_at, binary->arch, sizeof binary->arch);
}

const Error *offload_binary_read(Arena *arena, Source source, OffloadBinary *binary)
{
    Header header = {0};
    EntryHeader entry;
    bool has_magic = source_read(source, 0, sizeof header, &header) && header.magic == magic;
    if (has_magic && header.version != 1)
        return error_new(arena, ERROR_UNSUPPORTED, "has an offload image of version %u",
                         header.version);
    Source whole = source_slice(source, 0, header.size);
    if (!has_magic || !source_read(whole, header.entry_at, sizeof entry, &entry) ||
        !source_holds(whole, entry.image_at, entry.image_size))
        return error_new(arena, ERROR_DAMAGED,
                         "is damaged: what stands at byte %" PRIu64 " is not a whole offload image",
                         source.start);
    *binary = (OffloadBinary){header.size, source_slice(whole, entry.image_at, entry.image_size)};
    read_arch(whole, &entry, binary);
    return NULL;
}
