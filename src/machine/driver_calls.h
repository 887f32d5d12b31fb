// Queries the driver that the loader gives this process. The answers are plain data and start out
// zeroed, so a child process can fill them in, and they are usable even if it hangs.
#pragma once

#include <limits.h>

#include "machine/nvidia_abi.h"
#include "model/machine.h"

enum { MAX_MIG_DEVICES = 8, DEVICE_NAME_SIZE = 256, BUS_ID_SIZE = 32 };

typedef struct {
    char name[DEVICE_NAME_SIZE], bus_id[BUS_ID_SIZE];
    CudaUuid uuid;
    bool has_uuid;
    size_t memory;
    unsigned major, minor, clock_khz, memory_clock_khz, bus_bits;
    unsigned multiprocessors, registers, shared_memory, l2_size, compute_mode;
} CudaDevice;

typedef struct {
    bool is_loaded;
    char path[PATH_MAX];
    int level;
    unsigned error; // of the first call that failed, or 0
    unsigned count;
    CudaDevice devices[MAX_GPUS]; // by ordinal
} CudaAnswers;

typedef struct {
    unsigned index;
    char name[MANAGER_TEXT_SIZE], uuid[MANAGER_TEXT_SIZE];
    char mig_uuids[MAX_MIG_DEVICES][MANAGER_TEXT_SIZE];
    NvmlPci pci;
    int major, minor;
    unsigned mig_mode;
} NvmlDevice;

typedef struct {
    bool has_listed; // every GPU that this process may open has been listed
    unsigned error;
    char driver[MANAGER_TEXT_SIZE];
    unsigned count;
    NvmlDevice devices[MAX_GPUS];
} NvmlAnswers;

void ask_cuda(void *cuda_answers);
void ask_nvml(void *nvml_answers);
