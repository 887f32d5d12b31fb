#include "machine/driver_calls.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define DECLARE(ours, symbol, parameters) unsigned(*ours) parameters;
#define LOOK_UP(ours, symbol, parameters) *(void **)&calls.ours = dlsym(library, #symbol);
// An older driver lacks some functions. Calling one of those counts as a failed call.
#define CALL(function, ...) ((function) ? (function)(__VA_ARGS__) : (unsigned)INIT_UNKNOWN)

typedef struct {
    CUDA_FUNCTIONS(DECLARE)
} CudaCalls;

typedef struct {
    NVML_FUNCTIONS(DECLARE)
} NvmlCalls;

// A driver starts threads of its own, so it must never be unloaded.
static void *open_library(const char *soname)
{
    return dlopen(soname, RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE);
}

static unsigned attribute(const CudaCalls *calls, int device, unsigned which)
{
    int value = 0;
    return CALL(calls->get_attribute, &value, which, device) == 0 && value > 0 ? (unsigned)value
                                                                               : 0;
}

static void ask_cuda_device(const CudaCalls *calls, int handle, CudaDevice *device)
{
    CALL(calls->get_name, device->name, sizeof device->name - 1, handle);
    CALL(calls->get_bus_id, device->bus_id, sizeof device->bus_id - 1, handle);
    CALL(calls->get_memory, &device->memory, handle);
    device->has_uuid = CALL(calls->get_uuid, &device->uuid, handle) == 0 ||
                       CALL(calls->get_old_uuid, &device->uuid, handle) == 0;
    device->major = attribute(calls, handle, ASK_MAJOR);
    device->minor = attribute(calls, handle, ASK_MINOR);
    device->clock_khz = attribute(calls, handle, ASK_CLOCK_KHZ);
    device->memory_clock_khz = attribute(calls, handle, ASK_MEMORY_CLOCK_KHZ);
    device->bus_bits = attribute(calls, handle, ASK_BUS_BITS);
    device->multiprocessors = attribute(calls, handle, ASK_MULTIPROCESSORS);
    device->registers = attribute(calls, handle, ASK_REGISTERS);
    device->shared_memory = attribute(calls, handle, ASK_SHARED_MEMORY);
    device->l2_size = attribute(calls, handle, ASK_L2_SIZE);
    device->compute_mode = attribute(calls, handle, ASK_COMPUTE_MODE);
}

void ask_cuda(void *cuda_answers)
{
    CudaAnswers *answers = cuda_answers;
    void *library = open_library("libcuda.so.1");
    if (!library)
        return;
    answers->is_loaded = true;
    struct link_map *map;
    if (dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
        snprintf(answers->path, sizeof answers->path, "%s", map->l_name);
    CudaCalls calls;
    CUDA_FUNCTIONS(LOOK_UP)
    if (CALL(calls.get_level, &answers->level) != 0)
        answers->level = 0;
    int count = 0;
    answers->error = CALL(calls.init, 0);
    if (!answers->error)
        answers->error = CALL(calls.get_count, &count);
    for (int ordinal = 0, handle = 0; !answers->error && ordinal < MIN(count, MAX_GPUS);
         ordinal++) {
        answers->error = CALL(calls.get_device, &handle, ordinal);
        if (!answers->error)
            ask_cuda_device(&calls, handle, &answers->devices[answers->count++]);
    }
    dlclose(library);
}

static void ask_nvml_device(const NvmlCalls *calls, nvmlDevice_t handle, NvmlDevice *device)
{
    CALL(calls->get_name, handle, device->name, sizeof device->name);
    CALL(calls->get_uuid, handle, device->uuid, sizeof device->uuid);
    CALL(calls->get_capability, handle, &device->major, &device->minor);
    CALL(calls->get_pci, handle, &device->pci);
    unsigned pending, count = 0;
    CALL(calls->get_mig_mode, handle, &device->mig_mode, &pending);
    if (device->mig_mode == MANAGER_MIG_ON)
        CALL(calls->get_mig_count, handle, &count);
    for (unsigned i = 0; i < MIN(count, MAX_MIG_DEVICES); i++) {
        nvmlDevice_t instance = NULL;
        if (CALL(calls->get_mig_device, handle, i, &instance) == 0)
            CALL(calls->get_uuid, instance, device->mig_uuids[i], MANAGER_TEXT_SIZE);
    }
}

static void list_nvml_devices(const NvmlCalls *calls, NvmlAnswers *answers)
{
    CALL(calls->get_driver, answers->driver, sizeof answers->driver);
    unsigned count = 0;
    answers->error = CALL(calls->get_count, &count);
    for (unsigned index = 0; index < MIN(count, MAX_GPUS); index++) {
        nvmlDevice_t handle = NULL;
        if (CALL(calls->get_device, index, &handle) != 0)
            continue; // the count includes GPUs that this process may not open
        answers->devices[answers->count].index = index;
        ask_nvml_device(calls, handle, &answers->devices[answers->count++]);
    }
    answers->has_listed = !answers->error;
}

void ask_nvml(void *nvml_answers)
{
    NvmlAnswers *answers = nvml_answers;
    void *library = open_library("libnvidia-ml.so.1");
    if (!library)
        return;
    NvmlCalls calls;
    NVML_FUNCTIONS(LOOK_UP)
    answers->error = calls.init ? calls.init() : INIT_UNKNOWN;
    if (!answers->error) {
        list_nvml_devices(&calls, answers);
        if (calls.shut_down)
            calls.shut_down();
    }
    dlclose(library);
}
