#include "machine/identify.h"

#include <string.h>

#include "machine/gpu_names.h"
#include "machine/product_names.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"
#include "tables/products.h"

enum { MAX_DISTINCT_NAMES = 2000 }; // later ones stay unknown, as each look-up takes time

static Gpu look_up(Arena *arena, const char *name)
{
    SCRATCH(scratch, arena);
    Gpu gpu = {0};
    size_t length = strlen(name);
    if (length > MAX_NAME_LENGTH)
        return gpu;
    if (str_ends(name, "..."))
        return (Gpu){.arch = arch_from_cut_name(scratch, str_slice(scratch, name, length - 3))};
    if (str_starts(str_lower(scratch, name), "gfx")) // as a cluster may name its GPUs
        return gpu_from_name(scratch, name, &gpu) ? (Gpu){0} : gpu;
    bool is_instance = strchr(name, ':') != NULL;
    if (is_instance ? gpu_from_name(scratch, name, &gpu) : gpu_from_product(scratch, name, &gpu))
        return (Gpu){0};
    gpu.name = is_instance ? str_copy(arena, gpu.name) : NULL;
    return gpu;
}

// An arch that is stated beats the name, and the name beats a range of PCI ids.
static void identify_gpu(Arena *arena, Map *names, Gpu *gpu)
{
    Gpu *known = gpu->name ? map_get(names, gpu->name) : NULL;
    if (gpu->name && !known && names->count < MAX_DISTINCT_NAMES) {
        known = NEW(arena, Gpu);
        *known = look_up(arena, gpu->name);
        map_put(arena, names, gpu->name, known);
    }
    if (known && (!gpu->arch || gpu->arch == known->arch)) {
        gpu->arch = known->arch;
        gpu->documented_branch = known->documented_branch;
        gpu->name = known->name ? known->name : gpu->name;
    }
    if (!gpu->arch)
        gpu->arch = arch_of_pci_device(gpu->pci_device);
    gpu->is_amds |= !gpu->arch && gpu->name && is_amd_name(gpu->name);
}

void machine_identify(Arena *arena, Map *names, Machine *machine)
{
    JitMode jit = machine->driver.jit;
    machine->driver = driver_as_reported(machine->driver.version, machine->driver.cuda);
    machine->driver.jit = jit;
    bool has_real_gpu = false;
    EACH (gpu, &machine->gpus) {
        identify_gpu(arena, names, gpu);
        gpu->is_listed = machine->driver.cuda.count && machine->state.status == DRIVER_WORKS;
        has_real_gpu |= gpu->arch || !gpu->is_tentative;
        if (!machine->cpu && arch_needs_arm(gpu->arch))
            machine->cpu = CPU_AARCH64;
    }
    if (!has_real_gpu)
        machine->gpus.count = 0;
    machine->is_cpu_node &= !has_real_gpu;
    machine->gpus_are_untold &= !has_real_gpu;
}
