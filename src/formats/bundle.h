// Clang's offload bundles, which hold AMD's code objects. .hip_fatbin holds bundles with zeros
// between them. An object built with -fgpu-rdc has a section for each target instead, whose kernels
// are not listed.
//
// A plain bundle is "__CLANG_OFFLOAD_BUNDLE__", a 64-bit count, and for each entry its offset, its
// size, its id's length (64 bits each) and its id.
//
// A compressed one is "CCOB", a 16-bit version and method (0 zlib, 1 zstd), the total size, the
// plain size, an 8-byte hash and the data. It is decompressed only as far as needed, so later
// damage goes unseen and the hash is not checked.
#pragma once

#include "io/source.h"
#include "model/code.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define COMPRESSED_BUNDLE_MAGIC "CCOB"

// Reads the list of entries of the bundle at the start of `source`, and keeps those for AMD GPUs.
const Error *bundle_read(Arena *arena, Source source, Container *container);
// Gives the code of one bundle's entries, and decompresses no further than the last one asked for.
typedef struct BundleContents BundleContents;
BundleContents *bundle_open(Arena *arena, Source file, const Container *container);
// Empty if it cannot be decoded.
Source bundle_payload(BundleContents *contents, const Entry *entry);
// From "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-". False unless it is for an AMD GPU.
bool bundle_id_target(const char *id, Target *target);
