#include "archive/libarchive.h"

static void free_archive(void *archive)
{
    archive_read_free(archive);
}

static void free_entry(void *entry)
{
    archive_entry_free(entry);
}

ArchiveReader archive_reader_create(Arena *arena, archive_read_callback *read,
                                    archive_skip_callback *skip, void *context)
{
    struct archive *archive = archive_read_new();
    arena_defer(arena, free_archive, archive);
    struct archive_entry *entry = archive ? archive_entry_new2(archive) : NULL;
    if (!entry)
        arena_out_of_memory(arena);
    arena_defer(arena, free_entry, entry);
    if (archive_read_set_read_callback(archive, read) != ARCHIVE_OK ||
        archive_read_set_skip_callback(archive, skip) != ARCHIVE_OK ||
        archive_read_set_callback_data(archive, context) != ARCHIVE_OK)
        arena_out_of_memory(arena);
    return (ArchiveReader){archive, entry};
}
