// AMD's processors, and the generic targets that cover several.
#pragma once

#include "model/target.h"

typedef struct {
    Arch arch;
    uint8_t elf_number; // in the flags of a code object
    Arch generic;       // the generic target that covers it, or 0
    bool has_xnack, has_sramecc;
    Modes usual;                       // when nothing says otherwise; MODE_ANY: it varies
    const char *generation, *examples; // NULL for one that is too rare for a table of GPUs
} AmdArch;
typedef VEC(const AmdArch) AmdArchs;

// In rising order.
AmdArchs amd_archs(void);
// NULL for a processor that the table lacks.
const AmdArch *amd_arch(Arch arch);
// A processor or a generic target. ARCH_AMD for a number that the table lacks.
Arch amd_arch_of_elf(unsigned number);
// Whether a processor that the table lacks could be a later one, rather than a typo.
bool amd_arch_may_be_new(Arch arch);
// Whether code for `code` is close enough that HSA_OVERRIDE_GFX_VERSION may make it run on `gpu`.
bool amd_archs_are_kin(Arch gpu, Arch code);
