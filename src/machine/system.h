// What the kernel and the C library say of this machine. None of it needs a working driver.
#pragma once

#include "io/host.h"
#include "model/devices.h"

// Its name, CPU, glibc, platform, JIT settings and the version of the loaded kernel module.
Machine system_describe(Arena *arena, const Host *host);
// The GPUs that the kernel module has taken, and the others on the PCI bus.
Gpus system_gpus(Arena *arena, const Host *host);
Device system_cpu(Arena *arena, const Host *host);
// "0000:3b:00.0", from any of the ways in which it is written. NULL if it is no address.
const char *plain_pci_address(Arena *arena, const char *text);
