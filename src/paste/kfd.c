// The files of /sys/class/kfd/kfd/topology: one "name number" pair a line.
#include <inttypes.h>
#include <string.h>

#include "paste/paste.h"
#include "paste/tool_output.h"
#include "tables/amd_archs.h"
#include "tables/products.h"

enum { CAPABILITY_SRAM_ECC = 0x04000000 };

#define FIRST_PROPERTY "cpu_cores_count"
#define VERSION_PROPERTY "gfx_target_version"
#define GREP_PREFIX_END "properties:"

// NULL unless the line is that property. grep puts the file's name before it.
static const char *digits_of(const char *line, const char *name)
{
    const char *file_end = strstr(line, GREP_PREFIX_END);
    line = file_end ? file_end + strlen(GREP_PREFIX_END) : line;
    if (!str_starts(line, name) || !strspn(line + strlen(name), " \t"))
        return NULL;
    const char *digits = line + strlen(name) + 1;
    return *digits && !digits[strspn(digits, "0123456789")] ? digits : NULL;
}

static const char *find_digits(const Strings *lines, const char *name)
{
    EACH (line, lines)
        if (digits_of(*line, name))
            return digits_of(*line, name);
    return NULL;
}

uint64_t kfd_property(const Strings *lines, const char *name)
{
    const char *digits = find_digits(lines, name);
    return digits ? strtoull(digits, NULL, 10) : 0;
}

bool kfd_read_gpu(Arena *arena, const Strings *lines, Gpu *gpu)
{
    uint64_t version = kfd_property(lines, VERSION_PROPERTY);
    if (!version && !kfd_property(lines, "simd_count"))
        return false;
    uint64_t id = kfd_property(lines, "unique_id"), place = kfd_property(lines, "location_id");
    *gpu = (Gpu){.name = amd_product_of_pci_device(kfd_property(lines, "device_id")),
                 .arch = gfx_of_numbers(version / 10000, version / 100 % 100, version % 100),
                 .uuid = id ? str_format(arena, "GPU-%016" PRIx64, id) : NULL,
                 .is_amd = true};
    if (!gpu->name && !gpu->arch) // older kernels give no version
        gpu->name = "AMD GPU";
    if (place)
        gpu->pci_bus_id =
            str_format(arena, "%04" PRIx64 ":%02" PRIx64 ":%02" PRIx64 ".%" PRIx64,
                       kfd_property(lines, "domain"), place >> 8, place >> 3 & 31, place & 7);
    const AmdArch *arch = amd_arch(gpu->arch);
    if (arch && arch->has_sramecc && find_digits(lines, "capability"))
        gpu->modes.sramecc =
            kfd_property(lines, "capability") & CAPABILITY_SRAM_ECC ? MODE_ON : MODE_OFF;
    return true;
}

// These files have no heading that would separate one machine from the next.
static bool is_heading(Arena *arena, const char *line)
{
    (void)arena, (void)line;
    return false;
}

// Where grep has left out a node's first line, a second version begins the next node.
static size_t end_of_node(const Strings *lines, size_t first)
{
    bool has_version = false;
    for (size_t at = first; at < lines->count; at++) {
        bool is_version = digits_of(lines->items[at], VERSION_PROPERTY) != NULL;
        if ((is_version && has_version) ||
            (at > first && digits_of(lines->items[at], FIRST_PROPERTY)))
            return at;
        has_version |= is_version;
    }
    return lines->count;
}

static const Error *read_nodes(Arena *arena, const Strings *lines, Machine *machine)
{
    for (size_t first = 0, end; first < lines->count; first = end) {
        end = end_of_node(lines, first);
        Gpu gpu;
        if (kfd_read_gpu(arena, &(Strings){lines->items + first, end - first, 0}, &gpu))
            PUSH(arena, &machine->gpus, gpu);
        machine->gpus_are_untold |= digits_of(lines->items[first], FIRST_PROPERTY) != NULL;
    }
    return NULL;
}

const ToolOutput kfd_output = {is_heading, read_nodes};
