// Reads the bytes of an offload bundle in order, decompressing only as far as is asked.
#pragma once

#include "io/source.h"
#include "model/code.h"

typedef struct BundleStream BundleStream;

// It lasts as long as the arena.
BundleStream *bundle_stream_open(Arena *arena, Source stored, Compression compression);
// False unless there were `size` more bytes.
bool bundle_stream_read(BundleStream *stream, void *into, size_t size);
// Passes over `size` bytes of a compressed stream, which must then end. Returns how many stored
// bytes it had, or 0 if it does not end there.
uint64_t bundle_stream_finish(BundleStream *stream, uint64_t size);
