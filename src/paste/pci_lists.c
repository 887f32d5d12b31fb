// lspci and rocm-smi, which know a GPU by its chip or its PCI id.
#include <string.h>

#include "paste/paste.h"
#include "paste/tool_output.h"
#include "tables/products.h"

static unsigned captured_id(const char *const *patterns, size_t count, const char *line)
{
    Capture id;
    for (size_t i = 0; i < count; i++)
        if (pattern_match(patterns[i], line, &id) && id.length == strlen("2330"))
            return (unsigned)strtoul(id.start, NULL, 16);
    return 0;
}

// The description of a display device or an accelerator, without the ids and revision that follow
// it.
static const char *description(Arena *arena, const char *line, const char *vendor)
{
    static const char *const classes[] = {"VGA compatible controller", "3D controller",
                                          "Display controller", "Processing accelerators"};
    const char *start = NULL;
    EACH_ROW (class, classes)
        start = start ? start : strstr(line, *class);
    start = start ? strstr(start, vendor) : NULL;
    if (!start)
        return NULL;
    start += strlen(vendor);
    const char *end = start;
    while (*end && !str_starts(end, " (") && !pattern_match(" [%:%]", end, NULL))
        end++;
    return str_trim(arena, str_slice(arena, start, (size_t)(end - start)));
}

// "GA102 [GeForce RTX 3090]", or "Device 2330" from an lspci that is older than the GPU.
static Gpu nvidia_gpu(Arena *arena, const char *line, const char *text)
{
    static const char *const ids[] = {"*10de:{%}", "*Corporation Device {%}"};
    Capture name;
    return (Gpu){.name = pattern_match("*[{*}]", text, &name)
                             ? str_slice(arena, name.start, name.length)
                             : NULL,
                 .arch = arch_of_chip(text),
                 .pci_device = captured_id(ids, COUNT(ids), line)};
}

static Gpu amd_gpu(const char *text, unsigned id)
{
    const char *product = amd_product_of_pci_device(id);
    bool is_named = text && !str_starts(text, "Device");
    return (Gpu){.name = is_named ? text : product ? product : "AMD GPU", .is_amd = true};
}

void lspci_read(Arena *arena, const Strings *lines, Machine *machine)
{
    static const char *const amd_ids[] = {"*1002:{%}", "*ATI] Device {%}"};
    EACH (line, lines) {
        const char *text;
        if (!strstr(*line, ": "))
            continue;
        if ((text = description(arena, *line, "NVIDIA Corporation ")))
            PUSH(arena, &machine->gpus, nvidia_gpu(arena, *line, text));
        else if (pattern_match("%:* 03#: 10de:", *line, NULL)) // lspci -n
            PUSH(arena, &machine->gpus, nvidia_gpu(arena, *line, ""));
        else if ((text = description(arena, *line, "[AMD/ATI] ")))
            PUSH(arena, &machine->gpus, amd_gpu(text, captured_id(amd_ids, COUNT(amd_ids), *line)));
    }
}

void rocm_smi_read(Arena *arena, const Strings *lines, Machine *machine)
{
    static const char *const ids[] = {"# # 0x{%}, #", "GPU[#]~:~Device ID:~0x{%}",
                                      "GPU[#]~:~GPU ID:~0x{%}"};
    EACH (line, lines) {
        unsigned id = captured_id(ids, COUNT(ids), *line);
        if (id)
            PUSH(arena, &machine->gpus, amd_gpu(NULL, id));
    }
}
