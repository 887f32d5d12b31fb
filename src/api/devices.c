#include <string.h>

#include "api/call.h"
#include "machine/machine.h"
#include "machine/system.h"
#include "report/report.h"
#include "rules/judge.h"

static const char *why_no_gpu(Arena *arena, Machine *machine)
{
    MachineGroups groups = group_machines(arena, &(Machines){machine, 1, 0});
    const char *fault = machine_fault(arena, groups.items).message;
    return fault ? str_format(arena, "No GPU can be used: %s.", fault) : NULL;
}

// With GPUs of several models, CUDA's order and nvidia-smi's need not agree.
static const char *order_advice(const Host *host, const Machine *machine)
{
    const char *visible = machine->state.visible_devices;
    if (str_equal(host_variable(host, "CUDA_DEVICE_ORDER"), "PCI_BUS_ID") ||
        (visible && !strspn(visible, " 0123456789")) || machine->state.status != DRIVER_WORKS)
        return NULL;
    EACH (gpu, &machine->gpus)
        if (gpu_vendor(gpu) == VENDOR_NVIDIA && !str_equal(gpu->name, machine->gpus.items[0].name))
            return "CUDA numbers these GPUs fastest first, also in CUDA_VISIBLE_DEVICES, and "
                   "nvidia-smi by PCI address. CUDA_DEVICE_ORDER=PCI_BUS_ID makes them agree.";
    return NULL;
}

static const Error *list_all(Arena *arena, const Host *host, DeviceList *list)
{
    LiveMachine live;
    TRY(live_machine_probe(arena, host, &live));
    PUSH(arena, &list->devices, system_cpu(arena, host));
    APPEND(arena, &list->devices, &live.visible);
    list->hidden = live.hidden;
    list->reason = live.visible.count ? NULL : why_no_gpu(arena, &live.machine);
    list->advice = order_advice(host, &live.machine);
    bool has_both = gpus_vendors(&live.machine.gpus) == (VENDOR_NVIDIA | VENDOR_AMD);
    if (!list->advice && has_both && live.visible.count)
        list->advice = "A process uses the GPUs of one vendor, numbered from 0. Where CUDA sees a "
                       "GPU the names are CUDA's, and AMD's GPUs are listed as hidden.";
    return NULL;
}

static void answer_unknown(Arena *arena, const char *name, const char *reason, DeviceList *list)
{
    PUSH(arena, &list->devices, {.name = name, .physical_id = NO_PHYSICAL_ID});
    list->reason = reason;
}

static const Error *find_ordinal(Arena *arena, const Host *host, const char *name, uint64_t ordinal,
                                 DeviceList *list)
{
    LiveMachine live;
    TRY(live_machine_probe(arena, host, &live));
    if (ordinal < live.visible.count) {
        PUSH(arena, &list->devices, live.visible.items[ordinal]);
        list->devices.items[0].name = name;
    } else if (live.visible.count) {
        answer_unknown(arena, name,
                       str_format(arena, "There is no %s device %llu: this process sees %s.",
                                  str_equal(live.visible.items[0].vendor, "AMD") ? "HIP" : "CUDA",
                                  (unsigned long long)ordinal,
                                  str_counted(arena, live.visible.count, "GPU")),
                       list);
    } else {
        answer_unknown(arena, name, why_no_gpu(arena, &live.machine), list);
    }
    return NULL;
}

static const Error *find_name(Arena *arena, const Host *host, const gpuvet_devices_options *options,
                              DeviceList *list)
{
    DeviceName name = device_name_parse(arena, options->name);
    const char *gpu = str_format(arena, "GPU:%u", name.id);
    uint32_t ordinal = name.id;
    if (name.type == DEVICE_UNKNOWN)
        answer_unknown(arena, str_copy(arena, options->name),
                       "This names neither a CPU nor a GPU, as CPU:0, GPU:1, /device:GPU:1 and "
                       "cuda:1 do.",
                       list);
    else if (name.type == DEVICE_CPU)
        PUSH(arena, &list->devices, system_cpu(arena, host));
    else if (name.has_id && options->map && !device_map_find(options->map, name.id, &ordinal))
        answer_unknown(arena, gpu, "The map has no entry for this logical id.", list);
    else
        return find_ordinal(arena, host, gpu, ordinal, list);
    return NULL;
}

static void write_text(Page *page, const void *list)
{
    write_devices(page, list);
}

static const Error *devices(const void *given, gpuvet_result *result)
{
    Arena *arena = result->arena;
    gpuvet_devices_options options = {0};
    TRY(take_options(arena, given, &options, sizeof options));
    TRY(check_flags(arena, options.flags, GPUVET_DEVICES_BY_ORDINAL));
    bool by_ordinal = options.flags & GPUVET_DEVICES_BY_ORDINAL;
    if (by_ordinal && options.name)
        return error_new(arena, ERROR_USAGE, "ask by name or by ordinal, not both");
    Host host;
    TRY(take_host(arena, options.host, &host));
    DeviceList *list = NEW(arena, DeviceList);
    const char *ordinal_name = str_format(arena, "GPU:%llu", (unsigned long long)options.ordinal);
    TRY(by_ordinal     ? find_ordinal(arena, &host, ordinal_name, options.ordinal, list)
        : options.name ? find_name(arena, &host, &options, list)
                       : list_all(arena, &host, list));
    put_devices(result->document, list);
    result->answer = list;
    result->write_text = write_text;
    return NULL;
}

gpuvet_error *gpuvet_devices(const gpuvet_devices_options *options, gpuvet_result **result)
{
    return ask(devices, options, result);
}
