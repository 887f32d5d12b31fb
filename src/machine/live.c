// This machine, as its driver and its kernel describe it.
#include <string.h>
#include <strings.h>

#include "base/path.h"
#include "io/program.h"
#include "machine/driver_calls.h"
#include "machine/machine.h"
#include "machine/system.h"
#include "paste/paste.h"

// A driver's string may lack its closing NUL.
#define TEXT_OF(arena, buffer) known_text(str_slice(arena, buffer, strnlen(buffer, sizeof(buffer))))

typedef struct {
    Gpu gpu;
    int id;
    Strings mig_uuids;
} Physical;

typedef VEC(Physical) Physicals;

static Arch arch_of(unsigned major, unsigned minor)
{
    return major && major < 100 && minor < 10 ? major * 10 + minor : 0;
}

static const char *address_of(Arena *arena, const char *text)
{
    return text ? plain_pci_address(arena, text) : NULL;
}

static Physicals physicals_of(Arena *arena, const Host *host, const NvmlAnswers *nvml)
{
    Physicals physicals = {0};
    Gpus on_bus = nvml->has_listed && nvml->count ? (Gpus){0} : system_gpus(arena, host);
    EACH (gpu, &on_bus)
        PUSH(arena, &physicals, {*gpu, NO_PHYSICAL_ID});
    for (size_t i = 0; nvml->has_listed && i < MIN(nvml->count, MAX_GPUS); i++) {
        const NvmlDevice *device = &nvml->devices[i];
        Physical physical = {
            .gpu = {.name = TEXT_OF(arena, device->name),
                    .arch = arch_of((unsigned)device->major, (unsigned)device->minor),
                    .uuid = TEXT_OF(arena, device->uuid),
                    .pci_bus_id = address_of(arena, TEXT_OF(arena, device->pci.bus_id)),
                    .pci_device = device->pci.device_id >> 16,
                    .has_mig_on = device->mig_mode == MANAGER_MIG_ON},
            .id = (int)device->index,
        };
        EACH_ROW (uuid, device->mig_uuids)
            if ((*uuid)[0])
                PUSH(arena, &physical.mig_uuids, TEXT_OF(arena, *uuid));
        PUSH(arena, &physicals, physical);
    }
    return physicals;
}

static const char *uuid_text(Arena *arena, const CudaUuid *uuid)
{
    Text text = {.arena = arena};
    text_add(&text, "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        text_add(&text, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
                 (unsigned char)uuid->bytes[i]);
    return text.chars;
}

static Device device_of(Arena *arena, const CudaDevice *cuda)
{
    return (Device){
        .type = DEVICE_GPU,
        .vendor = "NVIDIA",
        .model = TEXT_OF(arena, cuda->name),
        .uuid = cuda->has_uuid ? uuid_text(arena, &cuda->uuid) : NULL,
        .pci_bus_id = address_of(arena, TEXT_OF(arena, cuda->bus_id)),
        .arch = arch_of(cuda->major, cuda->minor),
        .frequency = cuda->clock_khz / 1000,
        .num_cores = cuda->multiprocessors,
        .num_registers = cuda->registers,
        .l2_cache_size = cuda->l2_size,
        .shared_memory_size = cuda->shared_memory,
        .memory_size = cuda->memory,
        .bandwidth = (uint64_t)cuda->bus_bits / 8 * cuda->memory_clock_khz * 2,
    };
}

// Compares UUIDs without the "GPU-" or "MIG-" prefix, which CUDA does not give.
static bool is_same_uuid(const char *a, const char *b)
{
    return a && b && strlen(a) > 4 && strlen(b) > 4 && strcasecmp(a + 4, b + 4) == 0;
}

// Matches by identity and never by index: CUDA puts the fastest GPU first, and NVML sorts by PCI
// address.
static Physical *find_physical(Arena *arena, const Physicals *physicals, Device *device)
{
    EACH (physical, physicals) {
        if (is_same_uuid(physical->gpu.uuid, device->uuid))
            return physical;
        EACH (uuid, &physical->mig_uuids)
            if (is_same_uuid(*uuid, device->uuid)) {
                device->uuid = *uuid;
                return physical;
            }
    }
    EACH (physical, physicals)
        if (device->pci_bus_id && str_equal(physical->gpu.pci_bus_id, device->pci_bus_id)) {
            if (physical->gpu.has_mig_on && device->uuid)
                device->uuid = str_format(arena, "MIG%s", device->uuid + strlen("GPU"));
            return physical;
        }
    return NULL;
}

static void join(Arena *arena, const CudaAnswers *cuda, Physicals *physicals, Devices *visible)
{
    for (size_t ordinal = 0; ordinal < MIN(cuda->count, MAX_GPUS); ordinal++) {
        Device device = device_of(arena, &cuda->devices[ordinal]);
        Physical *physical = find_physical(arena, physicals, &device);
        if (!physical) {
            PUSH(arena, physicals,
                 {{.uuid = device.uuid, .pci_bus_id = device.pci_bus_id}, NO_PHYSICAL_ID});
            physical = &physicals->items[physicals->count - 1];
        }
        physical->gpu.is_hidden = false;
        physical->gpu.is_prohibited = cuda->devices[ordinal].compute_mode == MODE_PROHIBITED;
        physical->gpu.name = physical->gpu.name ? physical->gpu.name : device.model;
        physical->gpu.arch = device.arch ? device.arch : physical->gpu.arch;
        device.name = str_format(arena, "GPU:%zu", ordinal);
        device.physical_id = physical->id;
        PUSH(arena, visible, device);
    }
}

// Whether an error that names no cause is explained by libcuda being the wrong one.
static bool is_wrong_library(const Machine *machine)
{
    const char *library = machine->state.library ? machine->state.library : "";
    Version own = libcuda_file_version(library), module = machine->driver.version;
    if (machine->platform == PLATFORM_WSL) // WSL's own libcuda has no version in its name
        return own.count != 0;
    bool differs = own.count && module.count && version_compare(own, module) != 0;
    return machine->state.nvml_is_mismatched || (differs && !strstr(library, "compat"));
}

static DriverStatus status_of(const Machine *machine, const CudaAnswers *cuda, ChildEnd end)
{
    if (end != CHILD_FINISHED)
        return end == CHILD_TIMED_OUT ? DRIVER_HANGS : DRIVER_CRASHES;
    if (!cuda->is_loaded)
        return DRIVER_ABSENT;
    if (!cuda->error && cuda->count)
        return DRIVER_WORKS;
    if (cuda->error == INIT_STUB || strstr(machine->state.library, "/stubs/"))
        return DRIVER_IS_STUB;
    if (cuda->error == INIT_MISMATCH || cuda->error == INIT_COMPAT_REFUSED ||
        is_wrong_library(machine))
        return DRIVER_MISMATCHED;
    bool finds_none =
        !cuda->error || cuda->error == INIT_NO_DEVICE || cuda->error == INIT_INVALID_DEVICE;
    return finds_none ? DRIVER_FINDS_NO_GPU : DRIVER_FAILS;
}

static void read_driver(Arena *arena, const CudaAnswers *cuda, ChildEnd end,
                        const NvmlAnswers *nvml, Machine *machine)
{
    if (!machine->driver.version.count)
        machine->driver.version = scan_driver_version(TEXT_OF(arena, nvml->driver));
    if (cuda->is_loaded) {
        machine->libcuda = str_slice(arena, cuda->path, strnlen(cuda->path, sizeof cuda->path));
        const char *real = host_real_path(arena, &(Host){0}, machine->libcuda);
        machine->state.library = real ? real : machine->libcuda;
    }
    machine->state.error = cuda->error;
    machine->state.nvml_is_mismatched = nvml->error == MANAGER_MISMATCH;
    machine->state.status = status_of(machine, cuda, end);
    // Ignore the CUDA level of a mismatched libcuda, since the machine will not have it once it is
    // mended.
    bool is_in_effect =
        machine->state.status != DRIVER_MISMATCHED || !machine->driver.version.count;
    if (cuda->level >= 1000 && is_in_effect)
        machine->driver.cuda = version_of_packed_cuda((uint32_t)cuda->level);
}

// Numbers the GPUs when NVML is absent. nvidia-smi numbers by PCI address, but this is done only if
// every GPU is visible, since a hidden one may or may not be counted.
static void number_by_address(const Machine *machine, Devices *visible)
{
    if (machine->state.visible_devices || visible->count != machine->gpus.count)
        return;
    EACH (device, visible)
        if (device->physical_id != NO_PHYSICAL_ID || !device->pci_bus_id)
            return;
    EACH (device, visible) {
        device->physical_id = 0;
        EACH (other, visible)
            device->physical_id += strcmp(other->pci_bus_id, device->pci_bus_id) < 0;
    }
}

static Device hidden_device(const Gpu *gpu, int id)
{
    return (Device){DEVICE_GPU,      NULL, "NVIDIA", gpu->name, gpu->uuid,
                    gpu->pci_bus_id, id,   gpu->arch};
}

static void list_gpus(Arena *arena, const CudaAnswers *cuda, Physicals physicals, LiveMachine *live)
{
    Machine *machine = &live->machine;
    bool works = machine->state.status == DRIVER_WORKS;
    bool finds_none = machine->state.status == DRIVER_FINDS_NO_GPU;
    // A GPU behind a broken driver is not marked as hidden, so that it is judged as it will be
    // after the fix.
    EACH (physical, &physicals)
        physical->gpu.is_hidden =
            works || (finds_none && (machine->state.visible_devices || physical->gpu.has_mig_on));
    if (works)
        join(arena, cuda, &physicals, &live->visible);
    EACH (physical, &physicals)
        PUSH(arena, &machine->gpus, physical->gpu);
    number_by_address(machine, &live->visible);
    machine_identify(&(NameCache){arena}, machine);
    for (size_t i = 0; i < physicals.count; i++)
        if (!works || machine->gpus.items[i].is_hidden)
            PUSH(arena, &live->hidden,
                 hidden_device(&machine->gpus.items[i], physicals.items[i].id));
}

// The machine's state stays that of NVIDIA's driver, unless there is no NVIDIA GPU. CUDA and HIP
// each number from 0, so if CUDA sees a GPU, the device names are CUDA's.
static void add_amd_gpus(Arena *arena, const AmdGpus *amd, LiveMachine *live)
{
    Machine *machine = &live->machine;
    if (amd->gpus.count && !machine->gpus.count) {
        machine->driver = (Driver){0};
        machine->state = (DriverState){amd->visible.count ? DRIVER_WORKS : DRIVER_FINDS_NO_GPU,
                                       .visible_devices = amd->hiding_setting};
    }
    APPEND(arena, &machine->gpus, &amd->gpus);
    bool cuda_sees_some = live->visible.count;
    EACH (device, &amd->visible) {
        device->name = cuda_sees_some ? NULL : device->name;
        PUSH(arena, cuda_sees_some ? &live->hidden : &live->visible, *device);
    }
    APPEND(arena, &live->hidden, &amd->hidden);
}

// LD_LIBRARY_PATH without libcuda's folder. NULL unless that folder is on it.
static const char *path_without(Arena *arena, const Host *host, const char *libcuda)
{
    const char *path = host_variable(host, "LD_LIBRARY_PATH");
    if (!path || !libcuda)
        return NULL;
    const char *dropped = path_tidy(arena, path_folder(arena, libcuda));
    Strings folders = str_split(arena, path, ":;");
    size_t count = folders.count;
    KEEP_IF(folder, &folders, !str_equal(path_tidy(arena, *folder), dropped));
    return folders.count < count ? str_join(arena, &folders, ":") : NULL;
}

const Error *live_machine_probe(Arena *arena, const Host *host, LiveMachine *live)
{
    CudaAnswers *cuda = NEW(arena, CudaAnswers);
    NvmlAnswers *nvml = NEW(arena, NvmlAnswers);
    // CUDA and NVML are asked separately, so that either still answers when the other hangs.
    ChildJob jobs[] = {{ask_cuda, cuda, sizeof *cuda}, {ask_nvml, nvml, sizeof *nvml}};
    if (host->driver_timeout_ms)
        TRY(children_run(arena, jobs, COUNT(jobs), &host->environment, host->driver_timeout_ms));
    else
        EACH_ROW (job, jobs)
            job->work(job->answers);
    *live = (LiveMachine){.machine = system_describe(arena, host)};
    read_driver(arena, cuda, jobs[0].end, nvml, &live->machine);
    live->machine.path_without_libcuda = path_without(arena, host, live->machine.libcuda);
    list_gpus(arena, cuda, physicals_of(arena, host, nvml), live);
    AmdGpus amd = amd_gpus_probe(arena, host);
    add_amd_gpus(arena, &amd, live);
    return NULL;
}
