// Reads one stored or deflated member of a zip file, and tests its checksum. ISA-L inflates over
// twice as fast as zlib, which libzip would use.
#pragma once

#include "io/source.h"

// zip_headers.c: checks a zip file's headers as Python's zipfile, and so pip, does. libzip ignores
// a damaged local header, and its stricter mode refuses files that pip installs.

enum { ZIP_METHOD_STORED = 0, ZIP_METHOD_DEFLATED = 8 };

// A member as it lies in the file.
typedef struct {
    Source bytes;
    uint16_t method;
    uint32_t checksum;
} ZipData;

// `count` is how many members libzip found. `members` has room for them, in the same order.
const Error *zip_read_headers(Arena *arena, Source file, uint64_t count, ZipData *members);

typedef struct MemberReader MemberReader;

// One serves any number of members, on one thread.
MemberReader *member_reader_create(Arena *arena);
bool member_reader_takes(const ZipData *data);
void member_reader_start(MemberReader *reader, const ZipData *data);
// Sets `size`, which comes as the room in `block`, to 0 at the end.
const Error *member_reader_read(Arena *arena, MemberReader *reader, void *block, size_t *size);
