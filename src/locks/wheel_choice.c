// Chooses among a release's wheels in the order of `pip debug --verbose`: by Python and ABI, then
// by system, then by build tag.
#include <string.h>

#include "locks/known_facts.h"
#include "tables/requirements.h"

// Higher is better.
static uint64_t python_rank(const char *python, const char *abi, unsigned minor)
{
    enum { GENERIC = 1 << 8, OLDER_STABLE_ABI = 2 << 8, EXACT = 3 << 8 };
    unsigned wanted = MIN(version_scan(python + strlen("py3"), NULL).part[0], 99);
    if (str_starts(python, "py")) // "py3" ranks just below this Python's own "py312"
        return GENERIC + (str_equal(python, "py3") ? 2 * minor - 1 : 2 * wanted);
    if (wanted < minor)
        return OLDER_STABLE_ABI + wanted;
    return EXACT + (str_equal(abi, "none") ? 0 : str_starts(abi, "abi3") ? 1 : 2);
}

// An older name, such as manylinux2014, comes just below the newer name for the same glibc.
static uint64_t system_rank(const char *system)
{
    enum { BUILT_HERE = 0xFFF };
    if (str_starts(system, "linux_"))
        return BUILT_HERE;
    return 2 * MIN(manylinux_glibc(system).part[1], 0xFF) + str_starts(system, "manylinux_");
}

// The rank of the wheel's best tag that fits, or 0 if none does.
static uint64_t wheel_rank(Arena *arena, const char *file_name, const PythonPlatform *platform)
{
    const char *tag = wheel_name_tag(file_name);
    tag = str_lower(arena, str_slice(arena, tag, strlen(tag) - strlen(".whl")));
    if (!wheel_tag_fits(arena, tag, platform))
        return 0;
    Strings parts = str_split(arena, tag, "-"), fields = str_split(arena, file_name, "-");
    Strings pythons = str_split(arena, parts.items[0], "."),
            abis = str_split(arena, parts.items[1], "."),
            systems = str_split(arena, parts.items[2], ".");
    uint64_t best = 0;
    EACH (python, &pythons)
        EACH (abi, &abis)
            EACH (system, &systems) {
                if (!wheel_tag_fits(arena, str_format(arena, "%s-%s-%s", *python, *abi, *system),
                                    platform))
                    continue;
                uint64_t is_native = strcmp(*system, "any") != 0;
                uint64_t rank = is_native << 60 |
                                python_rank(*python, *abi, platform->python.part[1]) << 48 |
                                system_rank(*system) << 36;
                best = MAX(best, rank);
            }
    uint64_t build = fields.count > 5 ? version_scan(fields.items[2], NULL).part[0] + 1ULL : 0;
    return best | build;
}

const LockedWheel *best_wheel(Arena *arena, const LockedWheels *wheels,
                              const PythonPlatform *platform)
{
    SCRATCH(scratch, arena);
    const LockedWheel *best = NULL;
    uint64_t best_rank = 0;
    EACH (wheel, wheels) {
        uint64_t rank = wheel_rank(scratch, wheel->file_name, platform);
        if (rank > best_rank) {
            best = wheel;
            best_rank = rank;
        }
    }
    PythonPlatform any_glibc = *platform;
    any_glibc.glibc = (Version){0};
    return best || !platform->glibc.count ? best : best_wheel(arena, wheels, &any_glibc);
}
