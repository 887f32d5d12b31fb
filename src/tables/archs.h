// NVIDIA's compute capabilities.
#pragma once

#include "base/version.h"
#include "model/target.h"

typedef struct {
    Arch arch;
    const char *generation;
    const char *examples;     // NULL if no product is known
    Version first_toolkit;    // the first that compiles for it
    Version last_toolkit;     // not known: still current
    unsigned first_branch;    // no older driver supports it
    unsigned last_branch;     // 0: still current
    unsigned sure_branch;     // if set, the branches below this one are unconfirmed
    bool tegra;               // outside the promise that a cubin serves higher minors
    Version joins_major_from; // the CUDA level at which that promise was extended to it
    bool arm_only;            // as every Tegra is
    bool data_centre_only;
} ArchInfo;

typedef VEC(const ArchInfo) ArchInfos;

// In rising order.
ArchInfos arch_infos(void);
// NULL for an arch that the table lacks.
const ArchInfo *arch_info(Arch arch);
// Whether a word, in any letter case, is the name of a generation.
bool arch_is_generation(const char *word);
// The name under which driver support for it ends: its whole generation, or one Jetson.
const char *arch_support_name(const ArchInfo *info);

// A line of a table of GPUs, of either vendor.
typedef struct {
    Arch arch;
    const char *generation, *examples;
} ListedArch;
typedef VEC(ListedArch) ListedArchs;
// NVIDIA's if `vendors` is 0.
ListedArchs listed_archs(Arena *arena, Vendors vendors);
// For an arch that is in that list.
ListedArch listed_arch(Arch arch);

// Today's number for a chip that was renumbered.
Arch arch_canonical(Arch arch);
// The number that a driver of this CUDA level gives it; today's if the level is not known.
Arch arch_as_numbered(Arch arch, Version driver_level);
// Whether an arch that the table lacks could be a later GPU, rather than a typo.
bool arch_may_be_new(Arch arch);
// Whether the GPU comes only on a chip or board with an Arm CPU.
bool arch_needs_arm(Arch arch);
