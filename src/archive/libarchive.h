// Starts a reader of libarchive. Its own shortcuts for that overlook failed allocations, and crash.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "base/arena.h"

typedef struct {
    struct archive *archive;
    struct archive_entry *entry; // for archive_read_next_header2()
} ArchiveReader;

// It lasts as long as the arena. `skip` may be NULL. Open it with archive_read_open1().
ArchiveReader archive_reader_create(Arena *arena, archive_read_callback *read,
                                    archive_skip_callback *skip, void *context);
