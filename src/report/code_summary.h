// A file's device code, added up by section and by target.
#pragma once

#include "model/binary.h"

typedef struct {
    Target target;
    size_t entries;
    uint64_t stored_bytes, plain_bytes;
    Strings compressions;
    Version ptx_isa; // the highest
} TargetSummary;

typedef struct {
    const char *targets;
    size_t containers;
} TargetMix;

typedef struct {
    const char *section;
    size_t containers, bare_pieces;
    VEC(TargetSummary) targets;
    VEC(TargetMix) mixes; // the commonest first
} SectionSummary;

typedef VEC(SectionSummary) SectionSummaries;

SectionSummaries summarise_code(Arena *arena, const Binary *binary);
