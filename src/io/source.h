// A range of bytes in a file or in memory. Every read is checked against the range.
//
// Files are read with pread, never mapped: a mapped file that shrinks kills the process.
#pragma once

#include <stdint.h>

#include "base/error.h"

// Readers copy bytes straight into structs, and every format that we read is little-endian.
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "gpuvet needs a little-endian CPU");

typedef struct OpenFile OpenFile;
typedef struct ReadAhead ReadAhead;

typedef struct {
    OpenFile *file; // NULL for memory
    const uint8_t *memory;
    uint64_t start, size; // `start` is from the start of the file, or of the archive's member
    uint64_t origin;      // where that member begins
    ReadAhead *ahead;     // may be NULL
} Source;

// Opens a regular file, which stays open as long as `owner`. Errors are made in `arena`.
const Error *source_open(Arena *arena, Arena *owner, const char *path, Source *source);
// The same, and quicker, for a path that its folder's listing gave as a regular file.
const Error *source_open_listed(Arena *arena, Arena *owner, const char *path, Source *source);
// Takes over an open file, which is closed with `owner`.
Source source_of_descriptor(Arena *owner, int descriptor, uint64_t size);
Source source_of_memory(const void *bytes, size_t size);
// Gives bytes that are made on demand, on any thread. Returns 0 or an errno.
typedef int ReadFunction(void *context, uint64_t offset, size_t size, void *into);
Source source_of_function(Arena *owner, ReadFunction *read, void *context, uint64_t size);

// The same bytes, as a file of their own for one thread to parse while `owner` lasts. Small reads
// that lie close together then share a system call.
Source source_as_file(Arena *owner, Source source);

bool source_holds(Source source, uint64_t offset, uint64_t size);
// An empty source if the range does not lie within `source`.
Source source_slice(Source source, uint64_t offset, uint64_t size);
// From `offset` to the end.
Source source_from(Source source, uint64_t offset);

bool source_read(Source source, uint64_t offset, size_t size, void *into);
// A copy with a NUL after it, or NULL if it cannot be read.
void *source_load(Arena *arena, Source source, uint64_t offset, uint64_t size);
// The text at `offset`, cut at `size` - 1 bytes or at the end of the source.
const char *source_peek_text(Source source, uint64_t offset, char *buffer, size_t size);

// A whole file of at most `most` bytes, with a NUL after it. For records, headers and settings.
const Error *source_load_text(Arena *arena, Source file, size_t most, char **text);

// Set once any read has failed for a reason other than its range. A parser takes a failed read
// for bad data, so whoever opened the file asks this afterwards.
const Error *source_failure(Arena *arena, Source source);
