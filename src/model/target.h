// What a piece of device code was compiled for.
#pragma once

#include <stdint.h>

#include "base/text.h"

// A compute capability as major * 10 + minor: 86, 121.
typedef uint32_t Arch;

static inline unsigned arch_major(Arch arch)
{
    return arch / 10;
}

typedef enum { CODE_CUBIN, CODE_PTX, CODE_LTO_IR, CODE_UNKNOWN } CodeKind;

typedef struct {
    CodeKind kind;
    Arch arch;
    char suffix; // 'a': this arch only; 'f': its family; or 0
} Target;

typedef VEC(Target) Targets;

// "sm_86"
const char *arch_name(Arena *arena, Arch arch);
// "sm_90a", "compute_120", "lto_80", "unknown_100"
const char *target_name(Arena *arena, Target target);
// Reads "90a" from the start of `text`, and returns what follows; NULL if it is not there.
const char *target_scan_arch(const char *text, Target *target);

// Machine code first, then by arch.
int target_compare(Target a, Target b);
// Keeps the list sorted and free of repeats.
void targets_add(Arena *arena, Targets *targets, Target target);
// "sm_80 sm_90 compute_90"
const char *targets_text(Arena *arena, const Targets *targets);
