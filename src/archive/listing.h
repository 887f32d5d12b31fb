// What the readers of zip and tar have in common: their result, and the limits on it.
#pragma once

#include <jansson.h>

#include "io/source.h"
#include "io/spool.h"

enum {
    ARCHIVE_MAX_MEMBERS = 2 * 1000 * 1000,
    ARCHIVE_MAX_MEMBER_GIB = 32,
    ARCHIVE_MAX_TOTAL_GIB = 256,
    ARCHIVE_MAX_RECORD_BYTES = 16 << 20, // of a manifest or an index, and of an image's together
};

typedef struct {
    const char *name; // as the archive spells it
    NodeKind kind;
    const char *target; // of a link; in a file, the member that it is a hard link to
    Source bytes;
    const char *on_disk; // of a file that is opened only when it is read
    const struct SavedFile *saved;
} Listed;

typedef VEC(Listed) Listing;

// One input, with all the archives within it.
typedef struct {
    Arena *arena;
    const Host *host; // is told of progress
    Spool spool;
    uint64_t members, bytes; // as their headers say
    uint64_t streamed;       // out of compressed tar files, headers and padding too
} Unpacking;

// Counts a member by what its header says, so that nothing beyond a limit or the budget is
// unpacked.
const Error *admit_member(Unpacking *unpacking, const char *name, uint64_t size);
// Of a member, or of what a link leads to.
const Error *check_name(Arena *arena, const char *name);
// Counts what came out of a decompressor. False once the budget is spent.
bool admit_stream(Unpacking *unpacking, uint64_t size);
const Error *too_many_members(Arena *arena);
// Reports progress in MiB. `done` == `total` ends the progress bar.
void report_bytes(const Host *host, uint64_t done, uint64_t total);
// The first whose name, less any "./", matches; or NULL.
const Listed *listed_like(const Listing *listing, const char *glob);

// record.c: the JSON records inside archives.

// The value lives as long as the arena.
const Error *record_parse(Arena *arena, Source bytes, json_t **value);
