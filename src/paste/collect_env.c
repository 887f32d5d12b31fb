// PyTorch's and vLLM's collect_env. Its GPUs are lines of nvidia-smi -L, which smi_list.c reads.
// The CUDA versions in it are those of the build and of nvcc, never the driver's level.
#include <string.h>

#include "paste/paste.h"
#include "paste/tool_output.h"
#include "tables/name_words.h"

static bool is_heading(Arena *arena, const char *line)
{
    (void)arena;
    return str_starts(line, "Collecting environment information");
}

// "Ubuntu 22.04.4 LTS (x86_64)"
static Cpu cpu_of_system(Arena *arena, const char *system)
{
    const char *bracket = strrchr(system, '(');
    return cpu_from_name(bracket ? str_slice(arena, bracket + 1, strcspn(bracket + 1, ")")) : NULL);
}

// Recognises collect_env by one distinctive line, since bug reports have lines such as "OS:" of
// their own.
static bool is_report(const Strings *lines)
{
    EACH (line, lines)
        if (line_value(*line, "GPU models and configuration"))
            return true;
    return false;
}

// A ROCm build names its first GPU: "AMD Instinct MI250X (gfx90a:sramecc+:xnack-)".
static void read_amd_gpu(Arena *arena, const char *value, Machine *machine)
{
    const char *bracket = strstr(value, "(gfx"), *old = strstr(value, "NoGCNArchName");
    Target target;
    if (!bracket || !target_scan_processor(bracket + 1, &target))
        target = (Target){0};
    const char *end = bracket ? bracket : old ? old : strchr(value, '\0');
    const char *name = str_trim(arena, str_slice(arena, value, (size_t)(end - value)));
    if (target.arch || is_amd_name(name))
        PUSH(arena, &machine->gpus, {known_text(name), target.arch, .modes = target.modes});
}

static const Error *read_report(Arena *arena, const Strings *lines, Machine *machine)
{
    if (!is_report(lines))
        return NULL;
    EACH (line, lines) {
        const char *value;
        if ((value = line_value(*line, "Nvidia driver version")))
            machine->driver.version =
                version_max(scan_driver_version(value), machine->driver.version);
        else if ((value = line_value(*line, "Libc version")) && str_starts(value, "glibc-"))
            machine->glibc = version_scan(value + strlen("glibc-"), NULL);
        else if ((value = line_value(*line, "OS")) && !machine->cpu)
            machine->cpu = cpu_of_system(arena, value);
        else if ((value = line_value(*line, "Architecture")) && !machine->cpu)
            machine->cpu = cpu_from_name(value);
        if (!(value = line_value(*line, "GPU models and configuration")))
            continue;
        read_amd_gpu(arena, value, machine);
        machine->gpus_are_untold = true; // unless a list follows
    }
    return NULL;
}

const ToolOutput collect_env_output = {is_heading, read_report};
