#include "archive/listing.h"

#include <limits.h>
#include <string.h>

#include "base/safe_fnmatch.h"

const Error *too_many_members(Arena *arena)
{
    return error_new(arena, ERROR_LIMIT, "has more than %d members", ARCHIVE_MAX_MEMBERS);
}

const Error *check_name(Arena *arena, const char *name)
{
    size_t depth = 0;
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        depth++;
    if (strlen(name) < PATH_MAX && depth <= FOLDER_MAX_DEPTH)
        return NULL;
    return error_new(arena, ERROR_LIMIT,
                     "has a member or link whose name is over %d bytes long or %d folders deep",
                     PATH_MAX - 1, FOLDER_MAX_DEPTH);
}

bool has_outgrown(const Unpacking *unpacking)
{
    uint64_t size = MAX(unpacking->bytes, unpacking->streamed);
    return size > (uint64_t)ARCHIVE_FREE_GROWTH_GIB << 30 &&
           size / ARCHIVE_MAX_GROWTH > unpacking->packed;
}

const Error *check_growth(const Unpacking *unpacking)
{
    if (!has_outgrown(unpacking))
        return NULL;
    return error_new(unpacking->arena, ERROR_LIMIT,
                     "unpacks to more than %d GiB and %d times its size", ARCHIVE_FREE_GROWTH_GIB,
                     ARCHIVE_MAX_GROWTH);
}

const Error *admit_member(Unpacking *unpacking, const char *name, uint64_t size)
{
    Arena *arena = unpacking->arena;
    TRY(check_name(arena, name));
    if (size > (uint64_t)ARCHIVE_MAX_MEMBER_GIB << 30)
        return error_new(arena, ERROR_LIMIT, "%s: is larger than %d GiB", name,
                         ARCHIVE_MAX_MEMBER_GIB);
    unpacking->bytes += size;
    if (unpacking->bytes > (uint64_t)ARCHIVE_MAX_TOTAL_GIB << 30)
        return error_new(arena, ERROR_LIMIT, "unpacks to more than %d GiB", ARCHIVE_MAX_TOTAL_GIB);
    return ++unpacking->members > ARCHIVE_MAX_MEMBERS ? too_many_members(arena) : NULL;
}

void report_bytes(const Host *host, uint64_t done, uint64_t total)
{
    if (host->progress)
        host->progress(host->progress_data, done >> 20, total >> 20);
}

const Listed *listed_like(const Listing *listing, const char *glob)
{
    EACH (item, listing)
        if (safe_fnmatch(glob, item->name + (str_starts(item->name, "./") ? 2 : 0), FNM_PATHNAME) ==
            0)
            return item;
    return NULL;
}
