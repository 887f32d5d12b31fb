// cuda-compat outside an image, where the user has put it on the library path.
#include "rules/driver.h"
#include "rules/judge.h"
#include "tables/cuda_releases.h"
#include "tables/tables.h"

// Forward compatibility needs a data-centre GPU, on a real machine whose kernel module drives it.
bool machine_takes_compat(const Machine *machine, const Gpu *gpu)
{
    const ArchInfo *arch = arch_info(gpu->arch);
    unsigned branch = machine->driver.version.part[0];
    return arch && !arch->tegra && machine->platform == PLATFORM_LINUX && branch &&
           !machine->driver_is_minimum && !machine->driver.follows_level &&
           !brands_of(gpu).may_refuse_compat &&
           (gpu->is_listed || branch >= first_sure_branch(gpu));
}

static bool serves(const CompatDriver *compat, const Machine *machine)
{
    EACH (gpu, &machine->gpus) {
        if (!machine_takes_compat(machine, gpu))
            return false;
        unsigned last = arch_info(gpu->arch)->last_branch;
        if (last && compat->version.part[0] > last)
            return false;
    }
    EACH (branch, &compat->branches)
        if (*branch == machine->driver.version.part[0] && *branch < compat->version.part[0])
            return true;
    return false;
}

void apply_compat(const CompatDriver *compat, Machine *machine)
{
    Driver newer = driver_of_version(compat->version);
    if (!compat->path || !newer.cuda.count || !serves(compat, machine))
        return;
    newer.follows_level = true;
    newer.reported = machine->driver.version;
    newer.jit = machine->driver.jit;
    machine->driver = newer;
}
