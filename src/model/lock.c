#include "model/lock.h"

const char *facts_source_name(FactsSource source)
{
    static const char *const names[] = {
        [FACTS_UNKNOWN] = "unknown",     [FACTS_NOT_NEEDED] = "not needed",
        [FACTS_CATALOGUE] = "catalogue", [FACTS_STAND_IN] = "stand-in",
        [FACTS_READ] = "read",
    };
    return names[source];
}

const char *locked_label(Arena *arena, const LockedPackage *package)
{
    return package->version ? str_format(arena, "%s %s", package->name, package->version)
                            : package->name;
}

const char *locked_requirement(Arena *arena, const LockedPackage *package)
{
    if (package->version)
        return str_format(arena, "%s==%s", package->name, package->version);
    return str_format(arena, "%s%s", package->name, package->specifiers ? package->specifiers : "");
}

const char *offer_option(Arena *arena, const Offer *offer)
{
    return str_format(arena, "--%s %s", offer->is_group ? "group" : "extra", offer->name);
}

const char *download_text(Arena *arena, const UnreadPackages *packages)
{
    uint64_t bytes = 0;
    bool lacks_size = false;
    EACH (package, packages) {
        const LockedWheel *wheel = (*package)->wheel;
        bytes += wheel ? MIN(wheel->size, UINT64_MAX >> 16) : 0;
        lacks_size |= !wheel || !wheel->size;
    }
    const char *count = str_counted(arena, packages->count, "wheel");
    if (!bytes)
        return str_format(arena, "%s (the list gives no sizes)", count);
    return str_format(arena, "%s (%s%.1f MB)", count, lacks_size ? "more than " : "",
                      MAX((double)bytes / 1e6, 0.1));
}
