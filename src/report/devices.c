// The result of `devices`.
#include <inttypes.h>

#include "report/report.h"

static const char *const type_names[] = {
    [DEVICE_UNKNOWN] = "UNKNOWN", [DEVICE_CPU] = "CPU", [DEVICE_GPU] = "GPU"};

static const char *size_text(Arena *arena, uint64_t bytes)
{
    bool is_large = bytes >= 10 << 20;
    return str_format(arena, "%" PRIu64 " %s", bytes >> (is_large ? 20 : 10),
                      is_large ? "MiB" : "KiB");
}

static void add_count(Arena *arena, Strings *parts, uint64_t count, const char *unit)
{
    if (count)
        PUSH(arena, parts, str_format(arena, "%" PRIu64 " %s", count, unit));
}

static void add_size(Arena *arena, Strings *parts, uint64_t bytes, const char *what)
{
    if (bytes)
        PUSH(arena, parts, str_format(arena, "%s%s", size_text(arena, bytes), what));
}

static void write_parts(Page *page, const char *label, Strings *parts)
{
    page_field(page, label, parts->count ? str_join(page->arena, parts, ", ") : NULL);
    parts->count = 0;
}

static void write_properties(Page *page, const Device *device)
{
    Arena *arena = page->arena;
    Strings parts = {0};
    bool is_amd = device->type == DEVICE_GPU && str_equal(device->vendor, "AMD");
    if (device->physical_id != NO_PHYSICAL_ID)
        PUSH(arena, &parts,
             str_format(arena, "GPU %d of %s", device->physical_id,
                        is_amd ? "rocminfo" : "nvidia-smi"));
    if (device->pci_bus_id)
        PUSH(arena, &parts, device->pci_bus_id);
    if (device->uuid)
        PUSH(arena, &parts, device->uuid);
    write_parts(page, "is", &parts);
    add_count(arena, &parts, device->num_cores,
              is_amd                       ? "compute units"
              : device->type == DEVICE_GPU ? "multiprocessors"
                                           : "usable");
    add_count(arena, &parts, device->frequency, "MHz");
    add_count(arena, &parts, device->num_registers, "registers each");
    add_size(arena, &parts, device->shared_memory_size, " shared memory each");
    write_parts(page, "cores", &parts);
    add_size(arena, &parts, device->memory_size, "");
    add_count(arena, &parts, device->bandwidth / 1000000, "GB/s");
    add_size(arena, &parts, device->l1_cache_size, " L1");
    add_size(arena, &parts, device->l2_cache_size, " L2");
    add_size(arena, &parts, device->l3_cache_size, " L3");
    write_parts(page, "memory", &parts);
}

static void write_device(Page *page, const Device *device)
{
    page_add(page, STYLE_BOLD, "%s", device->name ? device->name : "hidden");
    page_tab(page, PAGE_FIELD_COLUMN);
    if (device->type == DEVICE_GPU)
        page_line(page, "%s", gpu_label(page->arena, &(Gpu){device->model, device->arch}));
    else
        page_line(page, "%s", device->model ? device->model : type_names[device->type]);
    write_properties(page, device);
}

void write_devices(Page *page, const DeviceList *list)
{
    EACH (device, &list->devices)
        write_device(page, device);
    EACH (device, &list->hidden)
        write_device(page, device);
    const char *const remarks[] = {list->reason, list->advice};
    if (list->reason || list->advice)
        page_end_line(page);
    EACH_ROW (remark, remarks)
        if (*remark)
            page_paragraph(page, *remark);
}

static void put_known(Json item, const char *key, uint64_t number)
{
    put_optional_number(item, key, number, number);
}

static void put_device(Json item, const Device *device)
{
    put_string(item, "name", device->name);
    put_string(item, "type", type_names[device->type]);
    put_string(item, "vendor", device->vendor);
    put_string(item, "model", device->model);
    if (device->physical_id == NO_PHYSICAL_ID)
        put_string(item, "physical_id", NULL);
    else
        put_number(item, "physical_id", (uint64_t)device->physical_id);
    put_string(item, "uuid", device->uuid);
    put_string(item, "pci_bus_id", device->pci_bus_id);
    put_string(item, "arch", gpu_arch_name(item.arena, &(Gpu){.arch = device->arch}));
    put_known(item, "frequency", device->frequency);
    put_known(item, "num_cores", device->num_cores);
    put_known(item, "num_registers", device->num_registers);
    put_known(item, "l1_cache_size", device->l1_cache_size);
    put_known(item, "l2_cache_size", device->l2_cache_size);
    put_known(item, "l3_cache_size", device->l3_cache_size);
    put_known(item, "shared_memory_size_per_multiprocessor", device->shared_memory_size);
    put_known(item, "memory_size", device->memory_size);
    put_known(item, "bandwidth", device->bandwidth);
}

void put_devices(Json document, const DeviceList *list)
{
    Json devices = put_list(document, "devices"), hidden = put_list(document, "hidden");
    EACH (device, &list->devices)
        put_device(put_object(devices, NULL), device);
    EACH (device, &list->hidden)
        put_device(put_object(hidden, NULL), device);
    put_string(document, "reason", list->reason);
}
