#include "model/machine.h"

const char *driver_version_text(Arena *arena, Version version)
{
    Text text = {.arena = arena};
    for (size_t i = 0; i < version.count; i++)
        text_add(&text, i ? ".%02u" : "%u", version.part[i]);
    return text.chars;
}

const char *driver_label(Arena *arena, const Driver *driver)
{
    const char *cuda = version_text(arena, driver->cuda);
    if (!cuda)
        return "any driver";
    if (!driver->version.count)
        return str_format(arena, "a CUDA %s driver", cuda);
    return str_format(arena, "driver %s (CUDA %s%s)", driver_version_text(arena, driver->version),
                      cuda, driver->cuda_is_floor ? " or later" : "");
}

const char *gpu_label(Arena *arena, const Gpu *gpu)
{
    const char *arch = arch_name(arena, gpu->arch);
    return gpu->name ? str_format(arena, "%s (%s)", gpu->name, arch) : arch;
}
