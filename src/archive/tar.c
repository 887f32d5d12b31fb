// Tar files, plain or compressed, and the ar file around a Debian package, through libarchive.
#include <errno.h>

#include "archive/compressed.h"
#include "archive/libraries.h"
#include "archive/readers.h"
#include "base/budget.h"

enum { BLOCK_SIZE = 64 << 10, TAR_BLOCK_SIZE = 512 };

typedef struct {
    Unpacking *unpacking;
    struct archive *archive;
    struct archive_entry *entry;
    Source file;
    Compressed *compressed; // NULL for a plain file
    uint64_t position, end_of_members;
    void *block;
    const char *damage; // of the compression, which libarchive would report in its own words
    bool is_compressed_twice;
} Reader;

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
    Reader *reader = context;
    size_t size = MIN(reader->file.size - reader->position, BLOCK_SIZE);
    if (!source_read(reader->file, reader->position, size, reader->block)) {
        libarchive.set_error(archive, EIO, "it cannot be read");
        return -1;
    }
    report_bytes(reader->unpacking->host, reader->position, reader->file.size);
    reader->position += size;
    *block = reader->block;
    return (la_ssize_t)size;
}

// Creates no Error, since running out of memory must not unwind through libarchive.
static la_ssize_t read_compressed_block(struct archive *archive, void *context, const void **block)
{
    Reader *reader = context;
    Unpacking *unpacking = reader->unpacking;
    size_t size = 0;
    if (!reader->damage)
        reader->damage = compressed_read(reader->compressed, block, &size);
    reader->is_compressed_twice |=
        !reader->damage && !reader->position && is_compressed(source_of_memory(*block, size));
    reader->position += size;
    if (reader->damage || reader->is_compressed_twice || !admit_stream(unpacking, size)) {
        libarchive.set_error(archive, EIO, "it cannot be read");
        return -1;
    }
    report_bytes(unpacking->host, compressed_position(reader->compressed), reader->file.size);
    return (la_ssize_t)size;
}

// Makes libarchive read past the tar's closing blocks, since a compressed file's checksum comes
// last.
#define READ_TO_THE_END "tar:read_concatenated_archives"

static la_int64_t skip_bytes(struct archive *archive, void *context, la_int64_t wanted)
{
    (void)archive;
    Reader *reader = context;
    uint64_t size = MIN(reader->file.size - reader->position, (uint64_t)wanted);
    reader->position += size;
    return (la_int64_t)size;
}

static const Error *failure(const Reader *reader)
{
    Arena *arena = reader->unpacking->arena;
    TRY(source_failure(arena, reader->file));
    TRY(budget_error(arena));
    if (reader->is_compressed_twice)
        return error_new(arena, ERROR_LIMIT, "is compressed more than once");
    const char *cause = reader->damage ? reader->damage : libarchive.error_string(reader->archive);
    return error_new(arena, ERROR_DAMAGED, "is cut short, damaged or no tar file: %s",
                     cause ? cause : "it ends too soon");
}

static const Error *open_reader(Arena *owner, Reader *reader)
{
    reader->compressed = compressed_begin(owner, reader->file);
    ArchiveReader made = reader->compressed
                             ? archive_reader_create(owner, read_compressed_block, NULL, reader)
                             : archive_reader_create(owner, read_block, skip_bytes, reader);
    reader->archive = made.archive;
    reader->entry = made.entry;
    bool is_open = libarchive.read_support_format_tar(made.archive) == ARCHIVE_OK &&
                   libarchive.read_support_format_ar(made.archive) == ARCHIVE_OK &&
                   libarchive.read_set_options(made.archive, READ_TO_THE_END) == ARCHIVE_OK &&
                   libarchive.read_open1(made.archive) == ARCHIVE_OK;
    return is_open ? NULL : failure(reader);
}

static const Error *read_data(Reader *reader, struct archive_entry *entry, Source *bytes)
{
    Arena *arena = reader->unpacking->arena;
    uint64_t size = (uint64_t)libarchive.entry_size(entry);
    if (!reader->compressed && !libarchive.entry_sparse_count(entry)) {
        *bytes =
            source_slice(reader->file, (uint64_t)libarchive.filter_bytes(reader->archive, 0), size);
        return bytes->size == size ? NULL : error_new(arena, ERROR_DAMAGED, "is cut short");
    }
    Spool *spool = &reader->unpacking->spool;
    TRY(spool_reserve(arena, spool, size, bytes));
    for (;;) {
        const void *block;
        size_t length;
        la_int64_t offset;
        int status = libarchive.read_data_block(reader->archive, &block, &length, &offset);
        if (status != ARCHIVE_OK)
            return status == ARCHIVE_EOF ? NULL : failure(reader);
        TRY(spool_write(arena, spool, *bytes, (uint64_t)offset, block, length));
    }
}

static const Error *read_member(Reader *reader, struct archive_entry *entry, Listing *listing)
{
    Arena *arena = reader->unpacking->arena;
    Listed item = {str_copy(arena, libarchive.entry_pathname(entry)), NODE_OTHER};
    if (!item.name)
        return error_new(arena, ERROR_DAMAGED, "is damaged: a member has no name");
    TRY(admit_member(reader->unpacking, item.name, (uint64_t)libarchive.entry_size(entry)));
    if (libarchive.entry_hardlink(entry)) {
        item.kind = NODE_FILE;
        item.target = str_copy(arena, libarchive.entry_hardlink(entry));
    } else if (libarchive.entry_filetype(entry) == AE_IFLNK) {
        item.kind = NODE_LINK;
        item.target = str_copy(arena, libarchive.entry_symlink(entry));
    } else if (libarchive.entry_filetype(entry) == AE_IFDIR) {
        item.kind = NODE_FOLDER;
    } else if (libarchive.entry_filetype(entry) == AE_IFREG) {
        item.kind = NODE_FILE;
        TRY(error_about(arena, item.name, read_data(reader, entry, &item.bytes)));
    }
    PUSH(arena, listing, item);
    return item.target ? check_name(arena, item.target) : NULL;
}

static const Error *read_members(Reader *reader, bool is_download, Listing *listing)
{
    struct archive *archive = reader->archive;
    struct archive_entry *entry = reader->entry;
    for (int status; (status = libarchive.read_next_header2(archive, entry)) != ARCHIVE_EOF;) {
        // A warning is for a name that the locale cannot spell; its bytes are kept.
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return failure(reader);
        reader->end_of_members =
            (uint64_t)libarchive.filter_bytes(archive, 0) + (uint64_t)libarchive.entry_size(entry);
        TRY(read_member(reader, entry, listing));
    }
    bool is_tar = (libarchive.format(archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    if (reader->damage || budget_error(reader->unpacking->arena))
        return failure(reader);
    if (is_download && is_tar && !reader->compressed &&
        !source_holds(reader->file, reader->end_of_members, TAR_BLOCK_SIZE))
        return error_new(reader->unpacking->arena, ERROR_DAMAGED,
                         "is cut short: the tar file has no closing blocks");
    return NULL;
}

const Error *tar_unpack(Unpacking *unpacking, Source file, bool is_download, Listing *listing)
{
    TRY(libarchive_load(unpacking->arena));
    SCRATCH(scratch, unpacking->arena);
    Reader *reader = NEW(scratch, Reader);
    *reader = (Reader){unpacking, .file = file, .block = arena_buffer(scratch, BLOCK_SIZE)};
    const Error *error = open_reader(scratch, reader);
    error = error ? error : read_members(reader, is_download, listing);
    report_bytes(unpacking->host, file.size, file.size);
    return error ? error : spool_flush(unpacking->arena, &unpacking->spool);
}
