#include "formats/fatbin.h"

#include <elf.h>
#include <inttypes.h>
#include <lz4.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/budget.h"

enum {
    MAX_ENTRIES = 4096,            // in one container; nvcc writes a few dozen at most
    MAX_ARCH = 999,                // keeps lists of targets short
    MAX_PAYLOAD_BYTES = 512 << 20, // the largest seen, in NCCL, is 128 MiB
    MAX_EXPANSION = 1024,          // or a small file could keep a core busy for hours
};

typedef struct {
    char magic[4];
    uint16_t version, header_size;
    uint64_t entries_size;
} ContainerHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size, options_at;
    uint16_t code_minor, code_major;
    uint32_t arch, name_at, name_length;
    uint64_t flags, obfuscation_key, plain_size;
} EntryHeader;

enum { KIND_PTX = 0x01, KIND_CUBIN = 0x02, KIND_LTO_IR = 0x08, KIND_RELOCATABLE_PTX = 0x40 };

enum {
    FLAG_LEGACY_COMPRESSION = 0x1000,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_OBFUSCATED = 0x10000,
    FLAG_ARCH_SPECIFIC = 0x100000,
    FLAG_FAMILY = 0x200000,
};

static CodeKind kind_of(const EntryHeader *header)
{
    if (header->kind == KIND_PTX || header->kind == KIND_RELOCATABLE_PTX)
        return CODE_PTX;
    if (header->kind == KIND_CUBIN)
        return CODE_CUBIN;
    return header->kind == KIND_LTO_IR ? CODE_LTO_IR : CODE_UNKNOWN;
}

static Compression compression_of(const EntryHeader *header)
{
    if (header->flags & FLAG_ZSTD)
        return COMPRESSION_ZSTD;
    if (header->flags & FLAG_LZ4)
        return COMPRESSION_LZ4;
    return header->flags & FLAG_LEGACY_COMPRESSION ? COMPRESSION_LEGACY : COMPRESSION_NONE;
}

// Checks only the payload's first bytes, which come with the header's read. Checking more would
// read the whole file.
static bool begins_wrongly(const Entry *entry, Source payload)
{
    CodeKind kind = entry->form.target.kind;
    Compression compression = entry->form.compression;
    uint32_t first = 0;
    if (entry->obfuscated || compression == COMPRESSION_LEGACY ||
        (kind != CODE_CUBIN && kind != CODE_PTX))
        return false;
    source_read(payload, 0, sizeof first, &first);
    if (compression == COMPRESSION_ZSTD)
        return first != ZSTD_MAGICNUMBER;
    if (compression == COMPRESSION_NONE && kind == CODE_CUBIN)
        return memcmp(&first, ELFMAG, SELFMAG) != 0;
    return !first;
}

static Entry entry_of(const EntryHeader *header, Source payload)
{
    Entry entry = {
        .form = {{kind_of(header), MIN(header->arch, MAX_ARCH), 0}, compression_of(header), {0}},
        .obfuscated = header->flags & FLAG_OBFUSCATED,
        .offset = payload.start,
        .stored_size = payload.size,
        .plain_size = payload.size,
    };
    if (header->flags & (FLAG_ARCH_SPECIFIC | FLAG_FAMILY))
        entry.form.target.suffix = header->flags & FLAG_ARCH_SPECIFIC ? 'a' : 'f';
    if (entry.form.target.kind == CODE_PTX)
        entry.form.ptx_isa = (Version)V2(header->code_major, header->code_minor);
    if (entry.form.compression != COMPRESSION_NONE) {
        entry.stored_size = MIN(header->compressed_size, payload.size);
        entry.plain_size = header->plain_size;
    }
    entry.form.is_damaged = begins_wrongly(&entry, payload);
    return entry;
}

// A PTX entry keeps the options for compiling it, which show relocatable code.
static bool is_relocatable(Source entry, const EntryHeader *header)
{
    char options[256];
    uint32_t text_at;
    entry = source_slice(entry, 0, header->header_size);
    return header->kind == KIND_PTX && header->options_at &&
           source_read(entry, header->options_at, sizeof text_at, &text_at) &&
           strstr(source_peek_text(entry, text_at, options, sizeof options), "--compile-only");
}

static const Error *read_entries(Arena *arena, Source rest, Container *container)
{
    while (rest.size) {
        EntryHeader header;
        if (!source_read(rest, 0, sizeof header, &header) || header.header_size < sizeof header ||
            !source_holds(rest, header.header_size, header.padded_size))
            return error_new(arena, ERROR_DAMAGED,
                             "is damaged: the entries of the fatbin at byte %" PRIu64
                             " do not fill it",
                             container->offset);
        if (container->entries.count == MAX_ENTRIES)
            return error_new(arena, ERROR_LIMIT, "has a fatbin with more than %d entries",
                             MAX_ENTRIES);
        if (!budget_spend(arena, BUDGET_ITEM))
            return budget_error(arena);
        PUSH(arena, &container->entries,
             entry_of(&header, source_slice(rest, header.header_size, header.padded_size)));
        container->relocatable |= is_relocatable(rest, &header);
        rest = source_from(rest, header.header_size + header.padded_size);
    }
    return NULL;
}

const Error *fatbin_read(Arena *arena, Source source, Container *container)
{
    ContainerHeader header;
    *container = (Container){.offset = source.start};
    bool has_header = source_read(source, 0, sizeof header, &header);
    if (has_header && (memcmp(header.magic, FATBIN_MAGIC, sizeof header.magic) != 0 ||
                       header.version != 1 || header.header_size < sizeof header))
        return error_new(arena, ERROR_DAMAGED,
                         "is damaged: what stands at byte %" PRIu64 " is not a fatbin header",
                         source.start);
    if (!has_header || !source_holds(source, header.header_size, header.entries_size))
        return error_new(arena, ERROR_DAMAGED,
                         "is cut short: the fatbin at byte %" PRIu64 " lacks its end",
                         source.start);
    container->size = header.header_size + header.entries_size;
    return read_entries(arena, source_slice(source, header.header_size, header.entries_size),
                        container);
}

const Error *fatbin_check_size(Arena *arena, const Entry *entry)
{
    if (entry->form.target.kind != CODE_CUBIN && entry->form.target.kind != CODE_PTX)
        return NULL;
    if (MAX(entry->stored_size, entry->plain_size) <= MAX_PAYLOAD_BYTES &&
        entry->plain_size <= MAX_EXPANSION * (entry->stored_size + sizeof(EntryHeader)))
        return NULL;
    return error_new(arena, ERROR_LIMIT,
                     "has device code at byte %" PRIu64
                     " that unpacks to more than %d MiB, or %d times its size",
                     entry->offset, MAX_PAYLOAD_BYTES >> 20, MAX_EXPANSION);
}

bool fatbin_payload(Arena *arena, Source file, const Entry *entry, Source *payload)
{
    Compression compression = entry->form.compression;
    *payload = source_slice(file, entry->offset, entry->stored_size);
    if (entry->obfuscated || compression == COMPRESSION_LEGACY || fatbin_check_size(arena, entry))
        return false;
    if (compression == COMPRESSION_NONE)
        return true;
    const char *stored = source_load(arena, *payload, 0, entry->stored_size);
    if (!stored || !budget_spend(arena, entry->plain_size))
        return false;
    char *plain = arena_buffer(arena, entry->plain_size);
    if (compression == COMPRESSION_LZ4) {
        int size =
            LZ4_decompress_safe(stored, plain, (int)entry->stored_size, (int)entry->plain_size);
        *payload = source_of_memory(plain, (size_t)MAX(size, 0));
        return size >= 0;
    }
    size_t size = ZSTD_decompress(plain, entry->plain_size, stored, entry->stored_size);
    if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
        arena_out_of_memory(arena);
    *payload = source_of_memory(plain, ZSTD_isError(size) ? 0 : size);
    return !ZSTD_isError(size);
}

static void free_decompressor(void *decompressor)
{
    ZSTD_freeDCtx(decompressor);
}

static size_t unpack_zstd_start(Arena *arena, ZSTD_inBuffer stored, ZSTD_outBuffer plain)
{
    SCRATCH(scratch, arena);
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    if (!decompressor)
        arena_out_of_memory(arena);
    arena_defer(scratch, free_decompressor, decompressor);
    size_t status = ZSTD_decompressStream(decompressor, &plain, &stored);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        arena_out_of_memory(arena);
    return ZSTD_isError(status) ? 0 : plain.pos;
}

const char *fatbin_payload_start(Arena *arena, Source file, const Entry *entry, size_t *size)
{
    // One Zstandard block, whose stored form is never more than twice this size.
    enum { START_BYTES = 128 << 10 };
    Compression compression = entry->form.compression;
    size_t stored_size = MIN(entry->stored_size, 2 * START_BYTES);
    *size = 0;
    if (entry->obfuscated || entry->plain_size <= 2 * START_BYTES ||
        (compression != COMPRESSION_LZ4 && compression != COMPRESSION_ZSTD) ||
        !budget_spend(arena, START_BYTES))
        return "";
    const char *stored = source_load(arena, file, entry->offset, stored_size);
    char *plain = arena_buffer(arena, START_BYTES + 1);
    if (stored && compression == COMPRESSION_ZSTD) {
        *size = unpack_zstd_start(arena, (ZSTD_inBuffer){stored, stored_size},
                                  (ZSTD_outBuffer){plain, START_BYTES});
    } else if (stored) {
        int length =
            LZ4_decompress_safe_partial(stored, plain, (int)stored_size, START_BYTES, START_BYTES);
        *size = (size_t)MAX(length, 0);
    }
    plain[*size] = '\0';
    return plain;
}
