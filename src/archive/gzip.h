// Inflates a gzip file block by block. libarchive's own filter does not test the checksum.
#pragma once

#include "io/source.h"

typedef struct Gzip Gzip;

#define GZIP_MAGIC "\x1F\x8B"

Gzip *gzip_begin(Arena *arena, Source file);
// Sets `size`, which comes as the room in `block`, to 0 at the end. Returns NULL, or the damage.
const char *gzip_read(Gzip *gzip, void *block, size_t *size);
// How much of the file has been taken in.
uint64_t gzip_position(const Gzip *gzip);
