// Sizes for people.
#include <inttypes.h>

#include "report/parts.h"

const char *size_text(Arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    if (bytes < 1024)
        return str_format(arena, "%" PRIu64 " B", bytes);
    size_t unit = bytes >> 30 ? 2 : bytes >> 20 ? 1 : 0;
    uint64_t tenths = (bytes >> (10 * unit)) * 10 / 1024; // not %f, which follows the locale
    return str_format(arena, "%" PRIu64 ".%" PRIu64 " %s", tenths / 10, tenths % 10, units[unit]);
}
