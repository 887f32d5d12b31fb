// Clang's offload bundles, which hold AMD's code objects. docs/amd.md describes the layout.
#pragma once

#include "io/source.h"
#include "model/code.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_BUNDLE_MAGIC "CCOB"

// Reads the list of entries of the bundle at the start of `source`, and keeps those for AMD GPUs.
// Adds the bytes that it had to decompress to `work`.
const Error *bundle_read(Arena *arena, Source source, Container *container, uint64_t *work);
// The bytes that the offsets of a bundle's entries count in. False if they cannot be decoded.
bool bundle_contents(Arena *arena, Source file, const Container *container, Source *contents);
// From "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". False unless it is for an AMD GPU.
bool bundle_id_target(const char *id, Target *target);
