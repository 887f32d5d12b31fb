#include "formats/pe.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_SECTIONS = 1024, // linkers write a dozen
    HEADER_OFFSET_AT = 0x3C,
    MACHINE_X86_64 = 0x8664,
    MACHINE_AARCH64 = 0xAA64,
    MAGIC_32_BIT = 0x10B,
    MAGIC_64_BIT = 0x20B,
    FILE_IS_DLL = 0x2000,
    SECTION_IS_DISCARDED = 0x2000000,
    SECTION_IS_CODE = 0x20000000,
};

typedef struct {
    char signature[4];
    uint16_t machine, section_count;
    uint32_t time, symbols_at, symbol_count;
    uint16_t image_header_size, flags;
} FileHeader;

typedef struct {
    uint16_t magic, linker;
    uint32_t unused_sizes[5];
    uint64_t base;
    uint32_t unused[19], table_count;
    struct {
        uint32_t address, size;
    } tables[PE_TABLE_COUNT];
} ImageHeader;

typedef struct {
    char name[8];
    uint32_t size_in_memory, address, size_in_file, offset, unused[3], flags;
} SectionHeader;

static const Error *cut_short(Arena *arena, const char *what)
{
    return error_new(arena, ERROR_DAMAGED, "is cut short: it lacks the end of %s", what);
}

static const Error *read_image_header(Arena *arena, Source bytes, const FileHeader *file, Pe *pe)
{
    ImageHeader header = {0};
    if (!source_read(bytes, 0, MIN(file->image_header_size, sizeof header), &header))
        return cut_short(arena, "its Windows header");
    if (header.magic == MAGIC_32_BIT)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is a 32-bit or .NET Windows file; gpuvet reads 64-bit ones");
    if (header.magic != MAGIC_64_BIT || file->image_header_size < offsetof(ImageHeader, tables))
        return error_new(arena, ERROR_DAMAGED, "is damaged: its Windows header is malformed");
    if (file->machine != MACHINE_X86_64 && file->machine != MACHINE_AARCH64)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "is a Windows file for machine type 0x%x; gpuvet reads x86-64 and aarch64",
                         file->machine);
    pe->cpu = file->machine == MACHINE_X86_64 ? CPU_X86_64 : CPU_AARCH64;
    pe->is_dll = file->flags & FILE_IS_DLL;
    pe->base = header.base;
    for (size_t i = 0; i < MIN(header.table_count, PE_TABLE_COUNT); i++)
        pe->tables[i] = header.tables[i].address;
    return NULL;
}

static const Error *read_sections(Arena *arena, Source table, size_t count, Pe *pe)
{
    if (count > MAX_SECTIONS)
        return error_new(arena, ERROR_LIMIT, "has more than %d sections", MAX_SECTIONS);
    const SectionHeader *headers = source_load(arena, table, 0, count * sizeof *headers);
    if (!headers)
        return cut_short(arena, "its table of sections");
    uint64_t total = 0;
    for (const SectionHeader *header = headers; header < headers + count; header++) {
        // The size in the file is rounded up, and the size in memory includes zero fill, so take
        // the smaller.
        uint32_t size =
            MIN(header->size_in_file, header->size_in_memory ? header->size_in_memory : UINT32_MAX);
        if (size && !source_holds(pe->source, header->offset, size))
            return error_new(arena, ERROR_DAMAGED,
                             "is cut short: a section ends at byte %" PRIu64
                             ", but there are only %" PRIu64,
                             (uint64_t)header->offset + size, pe->source.size);
        PeSection section = {"", header->address, header->flags & SECTION_IS_CODE,
                             !(header->flags & (SECTION_IS_CODE | SECTION_IS_DISCARDED)),
                             source_slice(pe->source, header->offset, size)};
        memcpy(section.name, header->name, sizeof header->name);
        PUSH(arena, &pe->sections, section);
        total += size;
    }
    // Overlapping sections could have a small file's bytes searched a thousand times.
    if (!count || total / 4 > pe->source.size)
        return error_new(arena, ERROR_DAMAGED, "is damaged: its table of sections is malformed");
    return NULL;
}

const Error *pe_open(Arena *arena, Source source, Pe *pe)
{
    *pe = (Pe){source};
    uint32_t at = 0;
    FileHeader header;
    bool is_there = source_read(source, HEADER_OFFSET_AT, sizeof at, &at) &&
                    source_read(source, at, sizeof header, &header);
    // Any file may begin with "MZ", so this is a fault only in one that is named like a DLL.
    if (!is_there && at < UINT16_MAX)
        return error_new(arena, ERROR_UNKNOWN_KIND, "is cut short, or is no Windows file");
    if (!is_there || memcmp(header.signature, "PE\0", sizeof header.signature) != 0)
        return error_new(arena, ERROR_UNSUPPORTED,
                         "begins like a Windows program or DLL, but has no PE header");
    Source rest = source_from(source, (uint64_t)at + sizeof header);
    TRY(read_image_header(arena, rest, &header, pe));
    return read_sections(arena, source_from(rest, header.image_header_size), header.section_count,
                         pe);
}

const PeSection *pe_section_named(const Pe *pe, const char *name)
{
    EACH (section, &pe->sections)
        if (str_equal(section->name, name))
            return section;
    return NULL;
}

Source pe_bytes_at(const Pe *pe, uint64_t address)
{
    EACH (section, &pe->sections)
        if (address >= section->address && address - section->address < section->bytes.size)
            return source_from(section->bytes, address - section->address);
    return source_slice(pe->source, 0, 0);
}
