// A machine that is described by options.
#include <string.h>

#include "base/text.h"
#include "machine/machine.h"
#include "tables/cuda_releases.h"

// "R570", "nvidia-driver-570-open", "CUDA 12.8", or Windows' own "32.0.15.8157".
static Version driver_version_of_name(Arena *arena, const char *name)
{
    const char *text = str_lower(arena, str_trim(arena, name)), *end;
    const char *number = text + strcspn(text, "0123456789");
    Version version = version_scan(number, &end);
    const char *around = str_format(arena, "%.*s#%s", (int)(number - text), text, end);
    // A package's revision may follow, as in "570.86.15-0ubuntu1", but not a second driver.
    if (safe_fnmatch("*(nvidia|driver|cuda|version|[-rv ])#*(-open|-server|-[0-9]*)", around,
                     FNM_EXTMATCH) != 0 ||
        safe_fnmatch("*-@([1-9][0-9][0-9]|1[0-9].[0-9])*", end, FNM_EXTMATCH) == 0)
        return (Version){0};
    return driver_of_windows_version(version);
}

static const Error *driver_from_name(Arena *arena, const char *name, Driver *driver)
{
    Version version = driver_version_of_name(arena, name);
    bool is_level = version.part[0] < 100;
    *driver = is_level ? driver_of_cuda(version_cut(version, 2)) : driver_of_version(version);
    if (driver->cuda.count)
        return NULL;
    const CudaRelease *oldest = cuda_release_oldest();
    return error_new(arena, ERROR_USAGE,
                     "unknown driver '%s'. Give a version (570 or 570.86.15) from %u on, or its "
                     "CUDA level (12.8) from %s on",
                     name, oldest->driver.part[0], version_text(arena, oldest->cuda));
}

static const Error *add_gpu(Arena *arena, const ProductTable *table, const char *name,
                            Machine *machine)
{
    if (glob_matches("*@(@|driver)*[0-9]*", name))
        return error_new(arena, ERROR_USAGE,
                         "'%s' is more than a GPU; give the driver with --driver", name);
    Gpu gpu;
    TRY(gpu_from_name(arena, table, name, &gpu));
    EACH (known, &machine->gpus)
        if (gpus_are_alike(known, &gpu))
            return NULL;
    PUSH(arena, &machine->gpus, gpu);
    return NULL;
}

// Spaces stand inside product names, so they separate only targets: "7.5 8.0 9.0+PTX".
static Strings split_at_spaces(Arena *arena, const char *item)
{
    Strings words = str_split(arena, item, " \t\r\n");
    Arch arch;
    EACH (word, &words)
        if (!arch_from_name(arena, *word, &arch) && !str_starts(str_lower(arena, *word), "gfx"))
            return str_split(arena, str_trim(arena, item), "");
    return words;
}

static const Error *add_gpus(Arena *arena, const ProductTable *table, const char *list,
                             Machine *machine)
{
    Strings items = str_split(arena, list, ",;\n");
    EACH (item, &items) {
        Strings names = split_at_spaces(arena, *item);
        EACH (name, &names)
            TRY(add_gpu(arena, table, *name, machine));
    }
    return NULL;
}

static const Error *read_system(Arena *arena, const MachineNames *names, Machine *machine)
{
    if (names->glibc) {
        machine->glibc = version_parse(str_trim(arena, names->glibc));
        if (machine->glibc.count < 2 || machine->glibc.part[0] != 2)
            return error_new(arena, ERROR_USAGE,
                             "unknown glibc '%s'. Give a version such as 2.28, as `ldd --version` "
                             "prints it",
                             names->glibc);
    }
    if (names->cpu) {
        machine->cpu = cpu_from_name(str_trim(arena, names->cpu));
        if (machine->cpu == CPU_NONE)
            return error_new(arena, ERROR_USAGE, "unknown CPU '%s'. Candidates: x86_64, aarch64",
                             names->cpu);
    }
    return NULL;
}

const Error *machine_from_names(Arena *arena, const MachineNames *names, Machine *machine)
{
    *machine = (Machine){.driver_is_minimum = names->min_driver != NULL};
    if (names->driver && names->min_driver)
        return error_new(arena, ERROR_USAGE, "give --driver or --min-driver, not both");
    const ProductTable *table = names->gpus.count ? product_table_new(arena) : NULL;
    EACH (list, &names->gpus)
        TRY(add_gpus(arena, table, *list, machine));
    if (names->gpus.count && !machine->gpus.count)
        return error_new(arena, ERROR_USAGE, "name a GPU to check against, as in --gpu A100");
    TRY(read_system(arena, names, machine));
    const char *driver = names->driver ? names->driver : names->min_driver;
    return driver ? driver_from_name(arena, driver, &machine->driver) : NULL;
}
