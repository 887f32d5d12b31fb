#include "archive/listing.h"

#include <limits.h>
#include <string.h>

#include "base/budget.h"
#include "base/text.h"

const Error *too_many_members(Arena *arena)
{
    return error_new(arena, ERROR_LIMIT, "has more than %d members", ARCHIVE_MAX_MEMBERS);
}

const Error *check_name(Arena *arena, const char *name)
{
    enum { FOLDER_COST = BUDGET_ITEM / 4 }; // each may have to be made, with a path of its own
    size_t depth = 0, length = strlen(name);
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        depth++;
    if (length >= PATH_MAX || depth > FOLDER_MAX_DEPTH)
        return error_new(arena, ERROR_LIMIT,
                         "has a member or link whose name is over %d bytes long or %d folders deep",
                         PATH_MAX - 1, FOLDER_MAX_DEPTH);
    budget_spend(arena, BUDGET_ITEM + (depth + 1) * (FOLDER_COST + 2 * length));
    return budget_error(arena);
}

// Headers announce the same bytes that a stream then gives, so the budget is charged for the larger
// count only.
static bool count_bytes(Unpacking *unpacking, uint64_t *count, uint64_t size)
{
    uint64_t paid = MAX(unpacking->bytes, unpacking->streamed);
    *count += size;
    return budget_spend(unpacking->arena, MAX(*count, paid) - paid);
}

bool admit_stream(Unpacking *unpacking, uint64_t size)
{
    return count_bytes(unpacking, &unpacking->streamed, size);
}

const Error *admit_member(Unpacking *unpacking, const char *name, uint64_t size)
{
    Arena *arena = unpacking->arena;
    TRY(check_name(arena, name));
    if (size > (uint64_t)ARCHIVE_MAX_MEMBER_GIB << 30)
        return error_new(arena, ERROR_LIMIT, "%s: is larger than %d GiB", name,
                         ARCHIVE_MAX_MEMBER_GIB);
    if (unpacking->bytes + size > (uint64_t)ARCHIVE_MAX_TOTAL_GIB << 30)
        return error_new(arena, ERROR_LIMIT, "unpacks to more than %d GiB", ARCHIVE_MAX_TOTAL_GIB);
    if (!count_bytes(unpacking, &unpacking->bytes, size))
        return budget_error(arena);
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
