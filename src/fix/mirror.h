// Cheap copies of an environment. Small files are copied. Large files are cloned where the file
// system can; otherwise they are hard links, which leases keep from being written.
#pragma once

#include <time.h>

#include "io/supervised.h"

#define STATE_FOLDER ".gpuvet" // in an environment; no mirror includes it

typedef struct {
    const char *from, *to;
    // The spellings of the original's path, which scripts and links in the copy must not keep.
    // Empty for a backup, which is never run.
    Strings spellings;
    struct timespec made; // when the last full update ended; a file changed since is copied again
    bool links_all;       // hard-link small files too, which takes no space
    // Relative folders in which a program has tried to write to a large file.
    Strings private_folders;
} Mirror;

// Makes `relative` ("" for everything) the same in the copy as in the original.
const Error *mirror_update(Arena *arena, const Mirror *mirror, const char *relative);
// Makes every hard-linked file of the copy safe to write near: it is either copied or leased. An
// installer's hard links to its cache count too.
const Error *mirror_protect(Arena *arena, Arena *owner, const Mirror *mirror, Leases *leases);
// Adds the folders of the broken leases to `private_folders`.
void mirror_note_writes(Arena *arena, Mirror *mirror, const Leases *leases);

// As relative paths, each the topmost that differs.
typedef struct {
    Strings added; // only in the original
    Strings lost;  // in the copy, and absent or different in the original
} MirrorDifferences;

// With `drops_same`, the copy's files that do not differ are deleted.
const Error *mirror_compare(Arena *arena, const Mirror *mirror, bool drops_same,
                            MirrorDifferences *differences);

// Links are not followed. It is no error if nothing is there.
const Error *remove_tree(Arena *arena, const char *path);
// Replaces the file in one step.
const Error *write_whole_file(Arena *arena, const char *path, const char *text, unsigned mode);
// The text with `to` in place of each of the folders `from`, where it is a whole path or the start
// of one.
const char *with_folder_replaced(Arena *arena, const char *text, const Strings *from,
                                 const char *to);
