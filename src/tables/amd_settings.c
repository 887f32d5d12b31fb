// The variables that change what the HSA runtime takes a GPU to be.
#include "tables/amd_archs.h"
#include "tables/tables.h"

bool amd_settings_apply(const char *override, const char *xnack, Gpu *gpu)
{
    Version numbers = version_parse(override ? override : "");
    Arch claimed =
        numbers.count == 3 ? gfx_of_numbers(numbers.part[0], numbers.part[1], numbers.part[2]) : 0;
    if (claimed && !gpu->arch)
        gpu->arch = claimed;
    if (claimed)
        gpu->passed_off_as = claimed == gpu->arch ? 0 : claimed;
    const AmdArch *arch = amd_arch(gpu_target(gpu).arch);
    if (str_equal(xnack, "0") || str_equal(xnack, "1"))
        gpu->modes.xnack = *xnack == '1' ? MODE_ON : MODE_OFF;
    if (!arch || !arch->has_xnack)
        gpu->modes.xnack = MODE_ANY;
    if (!arch || !arch->has_sramecc)
        gpu->modes.sramecc = MODE_ANY;
    return claimed || !override;
}

const char *override_setting(Arena *arena, Arch arch)
{
    return str_format(arena, OVERRIDE_VARIABLE "=%u.%u.%u", arch_major(arch), gfx_minor(arch),
                      gfx_step(arch));
}
