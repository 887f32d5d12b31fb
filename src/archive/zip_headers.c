// Source: PKWARE's APPNOTE.TXT, sections 4.3 to 4.5.
#include <string.h>

#include "archive/zip_member.h"

enum { MAX_FIELD_BYTES = UINT16_MAX, MAX_VERSION = 63, ZIP64_FIELD = 1 };
enum { FLAG_PATCHED = 1 << 5, FLAG_STRONG_ENCRYPTION = 1 << 6, FLAG_UTF8 = 1 << 11 };

typedef struct __attribute__((packed)) {
    char magic[4];
    uint16_t disk, directory_disk, members_on_disk, members;
    uint32_t directory_size, directory_offset;
    uint16_t comment_length;
} End;

// The ZIP64 record, and the locator that follows it.
typedef struct __attribute__((packed)) {
    char magic[4], unused[36];
    uint64_t directory_size, directory_offset;
    char locator_magic[4];
    uint32_t disk;
    uint64_t offset;
    uint32_t disks;
} End64;

typedef struct __attribute__((packed)) {
    char magic[4];
    uint16_t made_by;
    uint8_t version, reserved;
    uint16_t flags, method;
    uint32_t time, checksum, stored_size, size;
    uint16_t name_length, extra_length, comment_length, disk, internal_attributes;
    uint32_t attributes, offset;
} CentralHeader;

typedef struct __attribute__((packed)) {
    char magic[4];
    uint16_t version, flags, method;
    uint32_t time, checksum, stored_size, size;
    uint16_t name_length, extra_length;
} LocalHeader;

// From a member's local header to the end of its data.
typedef struct {
    uint64_t start, end;
    ZipData data;
} Extent;

static bool has_magic(const char *bytes, const char *magic)
{
    return memcmp(bytes, magic, strlen(magic)) == 0;
}

// The directory must end where the closing records begin.
static bool find_directory(Arena *arena, Source file, Source *directory)
{
    size_t tail_size = MIN(file.size, sizeof(End) + MAX_FIELD_BYTES);
    const char *tail = source_load(arena, file, file.size - tail_size, tail_size);
    if (!tail || tail_size < sizeof(End))
        return false;
    size_t at = tail_size - sizeof(End);
    while (at && !has_magic(tail + at, "PK\5\6"))
        at--;
    End end;
    End64 end64;
    memcpy(&end, tail + at, sizeof end);
    uint64_t limit = file.size - tail_size + at;
    *directory = source_slice(file, end.directory_offset, end.directory_size);
    if (source_read(file, limit - sizeof end64, sizeof end64, &end64) &&
        has_magic(end64.locator_magic, "PK\6\7")) {
        if (end64.disk || end64.disks > 1 || !has_magic(end64.magic, "PK\6\6"))
            return false;
        limit -= sizeof end64;
        *directory = source_slice(file, end64.directory_offset, end64.directory_size);
    }
    return has_magic(end.magic, "PK\5\6") &&
           directory->start + directory->size == file.start + limit;
}

// `numbers` are the size, the stored size and the offset. Each that is at its 32-bit limit has its
// real value in the ZIP64 field.
static bool read_extra_fields(Source extra, uint64_t numbers[3])
{
    uint16_t head[2];
    for (; source_read(extra, 0, sizeof head, head);
         extra = source_from(extra, sizeof head + head[1])) {
        if (!source_holds(extra, sizeof head, head[1]))
            return false;
        Source field = source_slice(extra, sizeof head, head[1]);
        for (size_t i = 0, used = 0; head[0] == ZIP64_FIELD && i < 3; i++)
            if (numbers[i] == UINT32_MAX &&
                !source_read(field, used++ * sizeof *numbers, sizeof *numbers, &numbers[i]))
                return false;
    }
    return true;
}

static bool is_ascii(const char *name)
{
    while (*name && (unsigned char)*name < 0x80)
        name++;
    return !*name;
}

// NULL if the member is whole.
static const char *fault_of(Arena *arena, Source file, const CentralHeader *central,
                            const char *name, Source extra, Extent *extent)
{
    uint64_t numbers[] = {central->size, central->stored_size, central->offset};
    if (!read_extra_fields(extra, numbers) || central->version > MAX_VERSION ||
        central->flags & (FLAG_PATCHED | FLAG_STRONG_ENCRYPTION) ||
        (central->flags & FLAG_UTF8 && !str_equal(str_utf8(arena, name), name)))
        return "its entry in the directory is malformed";
    LocalHeader local;
    const char *bytes = source_load(arena, file, numbers[2], sizeof local + central->name_length);
    if (!bytes || !has_magic(bytes, "PK\3\4"))
        return "its local header is missing";
    memcpy(&local, bytes, sizeof local);
    if (local.name_length != central->name_length ||
        memcmp(bytes + sizeof local, name, local.name_length) != 0 ||
        ((local.flags ^ central->flags) & FLAG_UTF8 && !is_ascii(name)))
        return "its local header has another name";
    uint64_t data = numbers[2] + sizeof local + local.name_length + local.extra_length;
    *extent = (Extent){numbers[2],
                       data + MIN(numbers[1], file.size),
                       {source_slice(file, data, numbers[1]), central->method, central->checksum}};
    return NULL;
}

// Takes the first entry off `directory`.
static const Error *check_member(Arena *arena, Source file, Source *directory, Extent *extent)
{
    SCRATCH(scratch, arena);
    CentralHeader central = {0};
    bool is_entry =
        source_read(*directory, 0, sizeof central, &central) && has_magic(central.magic, "PK\1\2");
    const char *name = source_load(scratch, *directory, sizeof central, central.name_length);
    if (!is_entry || !name)
        return error_new(arena, ERROR_DAMAGED, "is damaged: its directory is malformed");
    Source rest = source_from(*directory, sizeof central + central.name_length);
    *directory = source_from(rest, (uint64_t)central.extra_length + central.comment_length);
    const char *fault = fault_of(scratch, file, &central, name,
                                 source_slice(rest, 0, central.extra_length), extent);
    return fault ? error_new(arena, ERROR_DAMAGED, "%s: is damaged: %s", name, fault) : NULL;
}

static int by_start(const void *left, const void *right)
{
    uint64_t a = ((const Extent *)left)->start, b = ((const Extent *)right)->start;
    return (a > b) - (a < b);
}

const Error *zip_read_headers(Arena *arena, Source file, uint64_t count, ZipData *members)
{
    SCRATCH(scratch, arena);
    Source directory;
    if (!find_directory(scratch, file, &directory))
        return error_new(arena, ERROR_DAMAGED, "is damaged: its directory is out of place");
    VEC(Extent) extents = {0};
    PUSH(scratch, &extents, {directory.start - file.start, file.size});
    for (directory = source_as_file(scratch, directory); count; count--) {
        Extent extent = {0};
        TRY(check_member(arena, file, &directory, &extent));
        PUSH(scratch, &extents, extent);
        *members++ = extent.data;
    }
    if (directory.size)
        return error_new(arena, ERROR_DAMAGED, "is damaged: its directory is malformed");
    SORT(&extents, by_start);
    for (size_t i = 1; i < extents.count; i++)
        if (extents.items[i].start < extents.items[i - 1].end)
            return error_new(arena, ERROR_DAMAGED, "is damaged: its members overlap");
    return NULL;
}
