// What a piece of device code was compiled for.
#pragma once

#include <stdint.h>

#include "base/text.h"

// NVIDIA's compute capability as major * 10 + minor: 86, 121. Or an AMD processor, made by GFX().
typedef uint32_t Arch;

// gfx90a is GFX(9, 0, 0xa). A generic target has GFX_ANY for the numbers that its name lacks.
// ARCH_AMD alone stands for a processor that cannot be told.
enum { ARCH_AMD = 1 << 24, GFX_ANY = 0xFF };
#define GFX(major, minor, step) ((Arch)(ARCH_AMD | (major) << 16 | (minor) << 8 | (step)))

// One bit each, so that a value can name both or neither.
typedef enum { VENDOR_NVIDIA = 1, VENDOR_AMD = 2 } Vendor;
typedef unsigned Vendors;

static inline Vendor arch_vendor(Arch arch)
{
    return arch & ARCH_AMD ? VENDOR_AMD : VENDOR_NVIDIA;
}

static inline unsigned arch_major(Arch arch)
{
    return arch & ARCH_AMD ? arch >> 16 & 0xFF : arch / 10;
}

// For a profile's range, in which 0 is no limit.
static inline bool arch_is_within(Arch arch, int from, int below)
{
    return (int)arch >= from && (!below || (int)arch < below);
}

static inline unsigned gfx_minor(Arch arch)
{
    return arch >> 8 & 0xFF;
}

static inline unsigned gfx_step(Arch arch)
{
    return arch & 0xFF;
}

// The modes of an AMD GPU that code may insist on. On a GPU, MODE_ANY means "not known".
enum { MODE_ANY, MODE_OFF, MODE_ON };
typedef struct {
    uint8_t sramecc, xnack;
} Modes;

typedef enum {
    CODE_CUBIN,
    CODE_PTX,
    CODE_LTO_IR,
    CODE_UNKNOWN,
    CODE_GFX,   // AMD's machine code
    CODE_SPIRV, // which the HIP runtime compiles for any AMD GPU
} CodeKind;

typedef struct {
    CodeKind kind;
    Arch arch;
    char suffix; // 'a': this arch only; 'f': its family; or 0
    Modes modes;
} Target;

typedef VEC(Target) Targets;

// "sm_86", "gfx90a"
const char *arch_name(Arena *arena, Arch arch);
// "sm_90a", "compute_120", "lto_80", "unknown_100", "gfx90a:xnack-", "amdgcnspirv"
const char *target_name(Arena *arena, Target target);
// Reads "90a" from the start of `text`, and returns what follows; NULL if it is not there.
const char *target_scan_arch(const char *text, Target *target);

// The same for "gfx90a:sramecc+:xnack-", "gfx10-3-generic" or "amdgcnspirv".
const char *target_scan_gfx(const char *text, Target *target);
// The same, but only for what a GPU can be: no generic target, and no SPIR-V.
const char *target_scan_processor(const char *text, Target *target);
// 0 if the numbers cannot be those of a processor.
Arch gfx_of_numbers(uint64_t major, uint64_t minor, uint64_t step);
// Machine code first, then by arch.
int target_compare(Target a, Target b);
// Keeps the list sorted and free of repeats.
void targets_add(Arena *arena, Targets *targets, Target target);
Vendors targets_vendors(const Targets *targets);
// "sm_80 sm_90 compute_90"
const char *targets_text(Arena *arena, const Targets *targets);
