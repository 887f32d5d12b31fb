// Dotted version numbers, compared number by number.
#pragma once

#include <stdint.h>

#include "base/arena.h"

enum { VERSION_MAX_PARTS = 4 };

typedef struct {
    uint32_t count; // 0: not known
    uint32_t part[VERSION_MAX_PARTS];
} Version;

// Initialisers, for tables. In an expression, write (Version)V2(12, 4).
// clang-format off
#define V1(major) {1, {major}}
#define V2(major, minor) {2, {major, minor}}
#define V3(major, minor, patch) {3, {major, minor, patch}}
// clang-format on

// The version at the start of `text`. If `end` is given, it is set to what follows.
Version version_scan(const char *text, const char **end);
// Not known unless the whole text is a version.
Version version_parse(const char *text);
// Missing parts count as zero, so an unknown version is the lowest.
int version_compare(Version a, Version b);
// Compares only the parts that both have: 9.1 equals 9.1.5, and 570 equals 570.26.
int version_compare_shared(Version a, Version b);
Version version_max(Version a, Version b);
// At most the first `count` parts.
Version version_cut(Version version, uint32_t count);
// As CUDA packs its own: 12040 is 12.4.
Version version_of_packed_cuda(uint32_t packed);
// NULL when not known.
const char *version_text(Arena *arena, Version version);
