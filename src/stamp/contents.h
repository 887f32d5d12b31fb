// The files of one package, whether it is an archive or installed.
#pragma once

#include "io/host.h"
#include "model/inventory.h"

typedef struct {
    const Host *host;         // the host through which the files are opened
    const Inventory *archive; // NULL for a folder on disk
    const char *folder;       // the base of the names, such as site-packages
    Strings names;
    UnreadFiles unread;         // the folders that could not be listed
    Strings neighbours;         // the names in `folder`, those of other packages too
    const char *dist_info;      // NULL if it has none
    const char *name, *version; // from .dist-info; each may be NULL
} Contents;

// The errors of these two functions do not name the path.
const Error *contents_of_archive(Arena *arena, const Inventory *archive, Contents *contents);
// A package's folder, its .dist-info, a folder in which it is alone, or any folder of files.
const Error *contents_of_folder(Arena *arena, const char *path, Contents *contents);
// The .dist-info or the folder of a package that is installed in one of `site_folders`, or NULL.
const char *installed_package(Arena *arena, const Strings *site_folders, const char *name);

// The file stays open as long as `arena`.
const Error *contents_open(Arena *arena, const Contents *contents, const char *name, Source *file);
// `text` is NULL if there is no such file.
const Error *contents_read(Arena *arena, const Contents *contents, const char *name, char **text);
bool contents_file_starts(Arena *arena, const Contents *contents, const char *name,
                          const char *start);
// The names of the files that are likely to be binaries.
Strings contents_binary_names(Arena *arena, const Contents *contents);

// These add binaries to `whole`. A damaged binary is an error, since it may hide any fact. Other
// unreadable files go to `whole->unread`, with errors that name them.
const Error *inventory_add(Arena *arena, const Inventory *part, Inventory *whole);
const Error *inventory_add_path(Arena *arena, const Host *host, const char *path, Inventory *whole);
const Error *inventory_add_contents(Arena *arena, const Contents *contents, Inventory *whole);
// The unread files that leave doubt. If other GPU code was read, a build for another system leaves
// none.
UnreadFiles unread_that_count(Arena *arena, const Inventory *whole);
