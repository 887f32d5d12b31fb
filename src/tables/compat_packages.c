// NVIDIA's cuda-compat packages, each of which puts a newer libcuda over certain kernel modules.
#include "base/vec.h"
#include "tables/tables.h"

// As each library lists them in its .note.cuda.fwd_compatibility. Newest first.
static const CompatPackage packages[] = {
    {V2(13, 2), V3(595, 45, 4), {535, 570, 580, 590}},
    {V2(13, 1), V3(590, 44, 1), {535, 550, 570, 575, 580}},
    {V2(12, 9), V3(575, 57, 8), {535, 550, 560, 565, 570}},
};

const CompatPackage *compat_package_for(unsigned branch, Version lowest, unsigned highest)
{
    EACH_ROW (package, packages) {
        if (version_compare(package->libcuda, lowest) < 0 ||
            (highest && package->libcuda.part[0] > highest))
            continue;
        for (const unsigned *served = package->branches; *served; served++)
            if (*served == branch)
                return package;
    }
    return NULL;
}
