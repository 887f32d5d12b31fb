// The devices that a process sees. A number that is 0 is not known.
#pragma once

#include "model/machine.h"

typedef enum { DEVICE_UNKNOWN, DEVICE_CPU, DEVICE_GPU } DeviceType;

enum { NO_PHYSICAL_ID = -1 };

typedef struct {
    DeviceType type;
    const char *name; // "GPU:1"; NULL for one that is hidden
    const char *vendor, *model, *uuid, *pci_bus_id;
    int physical_id; // nvidia-smi's index, or an AMD GPU's place among those of the kernel
    Arch arch;
    uint64_t frequency; // MHz
    uint64_t num_cores, num_registers;
    uint64_t l1_cache_size, l2_cache_size, l3_cache_size, shared_memory_size, memory_size;
    uint64_t bandwidth; // KB/s
} Device;

typedef VEC(Device) Devices;

// The answer of `devices`.
typedef struct {
    Devices devices, hidden;
    const char *reason; // why there is no GPU, or why the device that was asked for is unknown
    const char *advice;
} DeviceList;
