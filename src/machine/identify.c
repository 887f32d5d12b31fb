// From what a source states about a machine to what follows from that.
#include <string.h>

#include "base/text.h"
#include "machine/machine.h"
#include "tables/archs.h"
#include "tables/cuda_releases.h"
#include "tables/name_words.h"
#include "tables/products.h"

enum { MAX_DISTINCT_NAMES = 50 * 1000 }; // later ones stay unknown, as each look-up takes time

// The result has a name only for an instance type, where it is the name of the GPU.
static Gpu look_up(Arena *arena, const ProductTable *table, const char *name)
{
    SCRATCH(scratch, arena);
    Gpu gpu = {0};
    size_t length = strlen(name);
    if (length > MAX_NAME_LENGTH)
        return gpu;
    if (str_ends(name, "..."))
        return (Gpu){.arch =
                         arch_from_cut_name(scratch, table, str_slice(scratch, name, length - 3))};
    // A cluster may name its GPUs by their target.
    bool is_target = glob_matches("@(gfx|sm?(_)|cc)[0-9]*", name);
    bool is_instance = safe_fnmatch("@(aws|azure|gcp):*", name, FNM_EXTMATCH) == 0;
    bool is_known = is_target || is_instance ? !gpu_from_name(scratch, table, name, &gpu)
                                             : gpu_from_product(scratch, table, name, &gpu);
    gpu.name = is_instance ? gpu.product : NULL;
    return is_known ? gpu : (Gpu){0};
}

static const Gpu *gpu_called(NameCache *names, const char *name)
{
    Arena *arena = names->arena;
    static const Gpu unknown = {0};
    Gpu *known = name ? map_get(&names->gpus, name) : NULL;
    if (name && !known && names->gpus.count < MAX_DISTINCT_NAMES) {
        names->table = names->table ? names->table : product_table_new(arena);
        known = NEW(arena, Gpu);
        *known = look_up(arena, names->table, name);
        map_put(arena, &names->gpus, str_copy(arena, name), known);
    }
    return known ? known : &unknown;
}

// A stated arch overrides the name's, unless it is tentative. The name overrides a range of PCI
// ids.
static void identify_gpu(NameCache *names, Gpu *gpu)
{
    const Gpu *known = gpu_called(names, gpu->name);
    if (known->arch && (!gpu->arch || gpu->arch == known->arch || gpu->is_tentative)) {
        gpu->arch = known->arch;
        gpu->documented_branch = known->documented_branch;
        gpu->product = known->product;
        gpu->name = known->name ? known->name : gpu->name;
    }
    if (!gpu->arch)
        gpu->arch = arch_of_pci_device(gpu->pci_device);
    gpu->is_amd |= !gpu->arch && gpu->name && is_amd_name(gpu->name);
}

// Names GPUs from Slurm features such as "a100", "gpu_a100" or "GPU_SKU:A100_SXM4". Features are
// free text, so they count only if the GPUs' own type says nothing, and only if they all agree.
static void name_by_features(NameCache *names, Machine *machine)
{
    EACH (gpu, &machine->gpus)
        if (gpu_called(names, gpu->name)->arch ||
            !str_equal(gpu->name, machine->gpus.items[0].name))
            return;
    SCRATCH(scratch, names->arena);
    Strings features = str_split(scratch, machine->features, ",:=");
    const char *name = NULL;
    EACH (feature, &features) {
        const Gpu *known = strpbrk(*feature, "0123456789") && !version_parse(*feature).count
                               ? gpu_called(names, *feature)
                               : NULL;
        if (!known || !known->arch)
            continue;
        if (name && gpu_called(names, name)->arch != known->arch)
            return;
        name = name && gpu_called(names, name)->product ? name : *feature;
    }
    name = str_copy(names->arena, name);
    EACH (gpu, &machine->gpus)
        gpu->name = name ? name : gpu->name;
}

void machine_identify(NameCache *names, Machine *machine)
{
    JitMode jit = machine->driver.jit;
    machine->driver = driver_as_reported(machine->driver.version, machine->driver.cuda);
    machine->driver.jit = jit;
    if (machine->features && machine->gpus.count)
        name_by_features(names, machine);
    bool has_real_gpu = false;
    EACH (gpu, &machine->gpus) {
        identify_gpu(names, gpu);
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
