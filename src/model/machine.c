#include "model/machine.h"

#include <string.h>
#include <strings.h>

const char *const jit_mode_names[] = {"as-needed", "forced", "forbidden", "forced-and-forbidden"};
const char *const driver_status_names[] = {"works",      "absent", "finds-no-gpu", "stub",
                                           "mismatched", "fails",  "hangs",        "crashes"};
const char *const platform_names[] = {"linux", "wsl", "jetson"};

Version driver_number(const Driver *driver)
{
    return driver->follows_level ? driver->reported : driver->version;
}

const char *driver_label(Arena *arena, const Driver *driver)
{
    const char *cuda = version_text(arena, driver->cuda);
    if (!cuda)
        return "any driver";
    const char *number = driver_version_text(arena, driver_number(driver));
    if (!number)
        return str_format(arena, "a CUDA %s driver", cuda);
    return str_format(arena, "driver %s (CUDA %s%s)", number, cuda,
                      driver->cuda_is_floor ? " or later" : "");
}

const char *gpu_arch_name(Arena *arena, const Gpu *gpu)
{
    return gpu->arch ? arch_name(arena, gpu->arch) : NULL;
}

Vendor gpu_vendor(const Gpu *gpu)
{
    return gpu->is_amd && !gpu->arch ? VENDOR_AMD : arch_vendor(gpu->arch);
}

Vendors gpus_vendors(const Gpus *gpus)
{
    Vendors vendors = 0;
    EACH (gpu, gpus)
        vendors |= gpu_vendor(gpu);
    return vendors;
}

Target gpu_target(const Gpu *gpu)
{
    return (Target){gpu->arch & ARCH_AMD ? CODE_GFX : CODE_CUBIN,
                    gpu->passed_off_as ? gpu->passed_off_as : gpu->arch, .modes = gpu->modes};
}

const char *gpu_target_name(Arena *arena, const Gpu *gpu)
{
    bool says_more = gpu->passed_off_as || gpu->modes.sramecc || gpu->modes.xnack;
    return gpu->arch && says_more ? target_name(arena, gpu_target(gpu)) : NULL;
}

bool gpus_are_alike(const Gpu *a, const Gpu *b)
{
    return a->arch == b->arch && a->is_prohibited == b->is_prohibited &&
           str_equal(a->name, b->name) && target_compare(gpu_target(a), gpu_target(b)) == 0;
}

const char *gpu_label(Arena *arena, const Gpu *gpu)
{
    const char *arch = gpu_arch_name(arena, gpu), *target = gpu_target_name(arena, gpu);
    if (target)
        arch = gpu->passed_off_as ? str_format(arena, "%s as %s", arch, target) : target;
    if (!gpu->name)
        return arch ? arch : "an unnamed GPU";
    return str_format(arena, "%s (%s)", gpu->name, arch ? arch : "arch not known");
}

const char *gpus_label(Arena *arena, const Gpus *gpus)
{
    Strings runs = {0};
    size_t count = 0;
    EACH (gpu, gpus) {
        count++;
        if (gpu + 1 < gpus->items + gpus->count && gpus_are_alike(gpu, gpu + 1))
            continue;
        const char *label = gpu_label(arena, gpu);
        PUSH(arena, &runs, count > 1 ? str_format(arena, "%zu x %s", count, label) : label);
        count = 0;
    }
    return str_join(arena, &runs, ", ");
}

Cpu cpu_from_name(const char *name)
{
    static const struct {
        const char *name;
        Cpu cpu;
    } names[] = {{"x86_64", CPU_X86_64},
                 {"x86-64", CPU_X86_64},
                 {"amd64", CPU_X86_64},
                 {"aarch64", CPU_AARCH64},
                 {"arm64", CPU_AARCH64}};
    EACH_ROW (row, names)
        if (name && strcasecmp(name, row->name) == 0)
            return row->cpu;
    return CPU_NONE;
}
