#include "rules/waivers.h"

#include <string.h>

#include "base/text.h"
#include "tables/tables.h"

const Error *waiver_parse(Arena *arena, const char *text, Waiver *waiver)
{
    size_t length = strcspn(text, ":");
    const char *id = str_slice(arena, text, length);
    *waiver = (Waiver){.text = text};
    waiver->glob = text[length] && text[length + 1] ? str_copy(arena, text + length + 1) : NULL;
    if (rule_from_id(arena, id, &waiver->rule))
        return NULL;
    return error_new(arena, ERROR_USAGE, "unknown rule '%s'; `gpuvet explain` lists them", id);
}

// Whether the glob matches the whole path, or its tail from any folder on.
static bool matches_path(const char *glob, const char *path)
{
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (safe_fnmatch(glob, path, 0) == 0)
            return true;
    return false;
}

// Folds each run of "-", "_" and "." into one dash, since PEP 503 compares names so.
static void normalise(const char *name, char *out, size_t size)
{
    size_t length = 0;
    for (; *name && length + 1 < size; name++) {
        bool is_mark = strchr("-_.", *name) != NULL;
        if (!is_mark || !length || out[length - 1] != '-')
            out[length++] = (char)(is_mark ? '-' : *name);
    }
    out[length] = '\0';
}

static bool matches_package(const char *glob, const Package *package)
{
    char plain_glob[GLOB_MAX_LENGTH + 2], name[GLOB_MAX_LENGTH];
    if (!package)
        return false;
    normalise(glob, plain_glob, sizeof plain_glob);
    normalise(package->name, name, sizeof name);
    return safe_fnmatch(plain_glob, name, FNM_CASEFOLD) == 0;
}

static bool is_waived(const Waiver *waiver, const Finding *finding)
{
    const char *glob = waiver->glob;
    return waiver->rule == finding->rule && !finding->is_unread &&
           (!glob || matches_path(glob, finding->path) ||
            (finding->files.count && matches_path(glob, finding->files.items[0])) ||
            matches_package(glob, finding->package) || matches_package(glob, finding->found_for));
}

bool is_waived_by_name(const Waivers *waivers, Rule rule, const char *name)
{
    EACH (waiver, waivers)
        if (waiver->rule == rule && waiver->glob &&
            (matches_path(waiver->glob, name) || matches_package(waiver->glob, &(Package){name})))
            return true;
    return false;
}

Verdict apply_waivers(const Waivers *waivers, Findings *findings)
{
    Verdict verdict = VERDICT_RUNS;
    EACH (finding, findings) {
        EACH (waiver, waivers)
            if (is_waived(waiver, finding))
                finding->ignored = waiver->is_used = true;
        verdict = finding->ignored ? verdict : MAX(verdict, finding->effect);
    }
    return verdict;
}

Strings unused_waivers(Arena *arena, const Waivers *waivers)
{
    Strings unused = {0};
    EACH (waiver, waivers)
        if (!waiver->is_used)
            PUSH(arena, &unused, waiver->text);
    return unused;
}
