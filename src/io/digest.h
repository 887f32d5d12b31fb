// File hashes.
#pragma once

#include "io/source.h"

// As a wheel's RECORD writes it: "sha256=", then URL-safe base 64 with no padding.
// NULL if the file cannot be read.
const char *record_hash(Arena *arena, Source file);
// In hexadecimal, as an image names its blobs.
const char *sha256_digits(Arena *arena, Source file);
