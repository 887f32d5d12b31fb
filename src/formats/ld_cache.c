// /etc/ld.so.cache, as ldconfig has written it since glibc 2.2.
#include <string.h>

#include "formats/elf.h"
#include "formats/formats.h"

#define OLD_MAGIC "ld.so-1.7.0"
#define MAGIC "glibc-ld.so.cache1.1"

typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t count, unused[6];
} Header;

typedef struct {
    uint32_t flags, name_at, path_at, unused;
    uint64_t capabilities;
} Row;

// Before glibc 2.32, a table in an older format stood first.
static Source skip_old_table(Source file)
{
    enum { OLD_ROW_SIZE = 12 };
    struct {
        char magic[sizeof OLD_MAGIC];
        uint32_t count;
    } old;
    if (!source_read(file, 0, sizeof old, &old) ||
        memcmp(old.magic, OLD_MAGIC, strlen(OLD_MAGIC)) != 0)
        return file;
    return source_from(file, (sizeof old + (uint64_t)old.count * OLD_ROW_SIZE + 7) & ~(uint64_t)7);
}

static Cpu cpu_of(const Row *row)
{
    enum { X86_64 = 0x303, AARCH64 = 0xA03 };
    return row->flags == X86_64 ? CPU_X86_64 : row->flags == AARCH64 ? CPU_AARCH64 : CPU_NONE;
}

LdCache ld_cache_read(Arena *arena, Source file)
{
    LdCache cache = {0};
    ElfStrings bytes = elf_load_strings(arena, skip_old_table(file));
    Source memory = source_of_memory(bytes.chars, bytes.size);
    Header header;
    if (!source_read(memory, 0, sizeof header, &header) ||
        memcmp(header.magic, MAGIC, sizeof header.magic) != 0)
        return cache;
    Row row;
    uint64_t name_bytes = 0;
    for (uint64_t i = 0;
         i < header.count && source_read(memory, sizeof header + i * sizeof row, sizeof row, &row);
         i++) {
        if (!elf_name_fits(bytes, row.name_at, &name_bytes))
            return (LdCache){0};
        if (!row.capabilities)
            PUSH(arena, &cache,
                 {elf_string(bytes, row.name_at), elf_string(bytes, row.path_at), cpu_of(&row)});
    }
    return cache;
}
