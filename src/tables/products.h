// GPU products and the cloud instances that have them.
#pragma once

#include "model/target.h"

// Stands for the arch of a name that was given to several chips.
enum { ARCH_AMBIGUOUS = 0 };

typedef struct {
    Arch arch;
    const char *names;          // separated by commas
    unsigned documented_branch; // if later than the first driver of its generation
} ProductRow;

typedef struct {
    const char *provider;
    const char *patterns; // lower-case globs, separated by spaces
    const char *product;  // NULL if the GPU is chosen apart from the instance type
} InstanceRow;

typedef VEC(const ProductRow) ProductRows;
typedef VEC(const InstanceRow) InstanceRows;

ProductRows product_rows(void);
ProductRows amd_product_rows(void);
InstanceRows instance_rows(void);
// Whether the GPU is sold only on one board or chip with an Arm CPU. `product` may be NULL.
bool comes_only_with_arm(const char *product, Arch arch);
// For a display device of PCI vendor 0x10de. 0 for an id outside the known ranges.
Arch arch_of_pci_device(unsigned device);

// From a name such as "GA102GL", as lspci prints it. 0 for anything else.
Arch arch_of_chip(const char *chip);

// For a device of AMD's: its product, or else its chip. NULL unless it is a known one.
const char *amd_product_of_pci_device(uint64_t device);
