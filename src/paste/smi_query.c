// nvidia-smi -q, and nvidia-smi --version, which has the same keys.
#include <string.h>

#include "paste/paste.h"
#include "paste/tool_output.h"

static bool is_heading(Arena *arena, const char *line)
{
    (void)arena;
    return strstr(line, "NVSMI LOG") != NULL;
}

// From driver 610 the older keys may hold prose, so take the first key that holds a number.
static void read_versions(const char *line, Driver *driver)
{
    if (!driver->version.count)
        driver->version = version_max(scan_driver_version(line_value(line, "Driver Version")),
                                      scan_driver_version(line_value(line, "KMD Version")));
    if (!driver->cuda.count)
        driver->cuda = version_max(scan_cuda_level(line_value(line, "CUDA Version")),
                                   scan_cuda_level(line_value(line, "CUDA UMD Version")));
}

static void read_property(const char *line, Gpu *gpu)
{
    const char *value;
    if ((value = line_value(line, "Product Name")) && !gpu->name)
        gpu->name = known_text(value);
    else if ((value = line_value(line, "GPU UUID")))
        gpu->uuid = known_text(value);
    else if ((value = line_value(line, "Device Id")) && !gpu->pci_device)
        gpu->pci_device = scan_pci_device(value);
    else if ((value = line_value(line, "Compute Mode")))
        gpu->is_prohibited = is_prohibited_mode(value);
}

// "GPU 00000000:0C:00.0"
static bool starts_gpu(const char *line)
{
    if (!str_starts(line, "GPU ") && !str_starts(line, "GPU\t"))
        return false;
    const char *address = line + strlen("GPU ");
    return strchr(address, '.') && strchr(address, ':') &&
           !address[strspn(address, "0123456789ABCDEFabcdef:.")];
}

// In the prose around a paste, "CUDA version" usually means a toolkit. So versions are read only
// from the few lines that follow the tool's first line, or come before its count of GPUs.
static void read_versions_near(const Strings *lines, size_t at, Driver *driver)
{
    enum { NEAR = 5 };
    const char *line = lines->items[at];
    bool is_first = is_heading(NULL, line) || line_value(line, "NVIDIA-SMI version");
    if (!is_first && !line_value(line, "Attached GPUs"))
        return;
    size_t end = is_first ? MIN(at + 1 + NEAR, lines->count) : at;
    for (size_t i = is_first ? at : at - MIN(at, NEAR); i < end; i++)
        read_versions(lines->items[i], driver);
}

static const Error *read_query(Arena *arena, const Strings *lines, Machine *machine)
{
    EACH (line, lines) {
        if (starts_gpu(*line))
            PUSH(arena, &machine->gpus, {.pci_bus_id = *line + strlen("GPU ")});
        else if (machine->gpus.count)
            read_property(*line, &machine->gpus.items[machine->gpus.count - 1]);
        else
            read_versions_near(lines, (size_t)(line - lines->items), &machine->driver);
    }
    return NULL;
}

const ToolOutput smi_query_output = {is_heading, read_query};
