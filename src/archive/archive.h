// Opens packages, archives and images, and tells their kind by content. SECURITY.md gives the
// limits.
#pragma once

#include "archive/readers.h"
#include "model/archive_info.h"

typedef struct {
    ArchiveKind kind; // ARCHIVE_KIND_NONE: the path is no archive, and nothing else is set
    const char *path;
    // Of a package or plain archive. A conda package ends with the record that conda would add.
    Listing members;
    ImageFiles image;
} Archive;

// `path` is as the user typed it, "-" for standard input, and no error names it. The members can be
// read until `owner` goes. `cpu` chooses among the platforms of an image.
const Error *archive_open(Arena *arena, Arena *owner, const Host *host, const char *path, Cpu cpu,
                          Archive *archive);
// A squashfs or SIF file.
bool is_file_system_image(Source file);
// Returns a host that holds nothing but the archive, and sets `top` to the archive's inner path
// there.
const Host *archive_mount(Arena *arena, const Host *host, const char *path, const Archive *archive,
                          const char **top);
