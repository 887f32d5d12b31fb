#include "rules/waivers.h"

#include <fnmatch.h>
#include <string.h>

#include "tables/rule_texts.h"

const Error *waiver_parse(Arena *arena, const char *text, Waiver *waiver)
{
    size_t length = strcspn(text, ":");
    const char *id = str_slice(arena, text, length);
    waiver->glob = text[length] && text[length + 1] ? str_copy(arena, text + length + 1) : NULL;
    if (rule_from_id(arena, id, &waiver->rule))
        return NULL;
    return error_new(arena, ERROR_USAGE, "unknown rule '%s'; `gpuvet explain` lists them", id);
}

// The whole path, or its end from any folder on.
static bool matches_path(const char *glob, const char *path)
{
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (fnmatch(glob, path, 0) == 0)
            return true;
    return false;
}

bool is_waived(const Waivers *waivers, const Finding *finding)
{
    EACH (waiver, waivers)
        if (waiver->rule == finding->rule &&
            (!waiver->glob || matches_path(waiver->glob, finding->path)))
            return true;
    return false;
}
