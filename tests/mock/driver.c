// A made-up libcuda and NVML in one. tests/support/mock_driver.py sets the variables that it reads:
//
//   MOCK_GPUS     one line for each GPU, in nvidia-smi's order: "arch bus-id uuid is-mig name"
//   MOCK_VISIBLE  one for each CUDA ordinal: "index uuid", then the numbers of `Visible`
//   MOCK_DRIVER, MOCK_LEVEL
//   MOCK_NOISE    printed when it starts
//   MOCK_CUDA, MOCK_NVML  what starting it does: an error code, "hang" or "crash"
//
// With GPUVET_NVIDIA_HEADERS, the compiler checks each function against NVIDIA's declaration.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef GPUVET_NVIDIA_HEADERS
#include <cuda.h>
#include <nvml.h>
#else
typedef unsigned CUresult, CUdevice_attribute, nvmlReturn_t;
typedef struct {
    char bytes[16];
} CUuuid;
typedef struct {
    char busIdLegacy[16];
    unsigned domain, bus, device, pciDeviceId, pciSubSystemId;
    char busId[32];
} nvmlPciInfo_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
#endif

enum { INSTANCE_HANDLES = 1000, NOT_SUPPORTED = 3, NO_PERMISSION = 4, NOT_FOUND = 6 };

typedef struct {
    int arch, is_mig;
    char bus_id[32], uuid[96], name[96];
} Physical;

typedef struct {
    int index;
    char uuid[96];
    size_t memory;
    int clock, multiprocessors, memory_clock, bus_bits, l2_size, shared_memory, registers;
} Visible;

static const char *setting(const char *name)
{
    return getenv(name) ? getenv(name) : "";
}

static const char *line_of(const char *name, size_t number)
{
    const char *line = setting(name);
    for (; number && *line; number--)
        line = strchr(line, '\n') + 1;
    return line;
}

static unsigned count_lines(const char *name)
{
    unsigned count = 0;
    while (*line_of(name, count))
        count++;
    return count;
}

static Physical physical(size_t index)
{
    Physical gpu = {0};
    sscanf(line_of("MOCK_GPUS", index), "%d %31s %95s %d %95[^\n]", &gpu.arch, gpu.bus_id, gpu.uuid,
           &gpu.is_mig, gpu.name);
    return gpu;
}

static Visible visible(int ordinal)
{
    Visible device = {0};
    sscanf(line_of("MOCK_VISIBLE", (size_t)ordinal), "%d %95s %zu %d %d %d %d %d %d %d",
           &device.index, device.uuid, &device.memory, &device.clock, &device.multiprocessors,
           &device.memory_clock, &device.bus_bits, &device.l2_size, &device.shared_memory,
           &device.registers);
    return device;
}

static Physical parent(int ordinal)
{
    return physical((size_t)visible(ordinal).index);
}

static unsigned start(const char *name)
{
    fputs(setting("MOCK_NOISE"), stdout);
    fflush(stdout);
    while (strcmp(setting(name), "hang") == 0)
        pause();
    if (strcmp(setting(name), "crash") == 0)
        raise(SIGSEGV);
    return (unsigned)atoi(setting(name));
}

CUresult cuDriverGetVersion(int *level)
{
    if (atoi(setting("MOCK_CUDA")) == 34) // as the toolkit's stub does
        return 34;
    *level = atoi(setting("MOCK_LEVEL"));
    return 0;
}

CUresult cuInit(unsigned flags)
{
    unsigned error = start("MOCK_CUDA");
    return flags ? 1 : error ? error : count_lines("MOCK_VISIBLE") ? 0 : 100;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = (int)count_lines("MOCK_VISIBLE");
    return 0;
}

// Handles differ from ordinals, so that taking one for the other shows.
CUresult cuDeviceGet(int *device, int ordinal)
{
    *device = -ordinal - 1;
    return 0;
}

CUresult cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "%s", parent(-device - 1).name);
    return 0;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    *bytes = visible(-device - 1).memory;
    return 0;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, int device)
{
    Visible own = visible(-device - 1);
    const char *at = own.uuid + strlen("GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++, at += 2) {
        at += *at == '-';
        sscanf(at, "%2hhx", (unsigned char *)&uuid->bytes[i]);
    }
    return 0;
}

// CUDA writes four digits of the domain, and NVML eight.
CUresult cuDeviceGetPCIBusId(char *bus_id, int size, int device)
{
    Physical gpu = parent(-device - 1);
    snprintf(bus_id, (size_t)size, "%s", gpu.bus_id + 4);
    return 0;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, int device)
{
    Visible own = visible(-device - 1);
    int arch = parent(-device - 1).arch;
    const int values[] = {[13] = own.clock,    [16] = own.multiprocessors, [36] = own.memory_clock,
                          [37] = own.bus_bits, [38] = own.l2_size,         [75] = arch / 10,
                          [76] = arch % 10,    [81] = own.shared_memory,   [82] = own.registers};
    if (attribute == 20) {
        *value = setting("MOCK_COMPUTE_MODE")[0] == '2' ? 2 : 0;
        return 0;
    }
    if (attribute >= sizeof values / sizeof *values)
        return 1;
    *value = values[attribute];
    return 0;
}

nvmlReturn_t nvmlInit_v2(void)
{
    return start("MOCK_NVML");
}

nvmlReturn_t nvmlShutdown(void)
{
    return 0;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    snprintf(version, size, "%s", setting("MOCK_DRIVER"));
    return 0;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count)
{
    *count = count_lines("MOCK_GPUS");
    return 0;
}

// A GPU with the arch 0 is one that the process may not open.
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = (nvmlDevice_t)(size_t)index;
    return physical(index).arch ? 0 : NO_PERMISSION;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned size)
{
    snprintf(name, size, "%s", physical((size_t)device).name);
    return 0;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned size)
{
    size_t handle = (size_t)device;
    if (handle >= INSTANCE_HANDLES)
        snprintf(uuid, size, "%s", visible((int)(handle - INSTANCE_HANDLES)).uuid);
    else
        snprintf(uuid, size, "%s", physical(handle).uuid);
    return 0;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor)
{
    *major = physical((size_t)device).arch / 10;
    *minor = physical((size_t)device).arch % 10;
    return 0;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    memset(pci, 0, sizeof *pci);
    memcpy(pci->busId, physical((size_t)device).bus_id, sizeof pci->busId);
    return 0;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *current, unsigned *pending)
{
    if (!physical((size_t)device).is_mig)
        return NOT_SUPPORTED;
    *current = *pending = 1;
    return 0;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count)
{
    *count = physical((size_t)device).is_mig ? 7 : 0;
    return 0;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t *instance)
{
    if (index >= count_lines("MOCK_VISIBLE") || (size_t)visible((int)index).index != (size_t)device)
        return NOT_FOUND;
    *instance = (nvmlDevice_t)(size_t)(INSTANCE_HANDLES + index);
    return 0;
}
