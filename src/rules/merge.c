// Merges findings that repeat each other, or that have one cause.
#include "rules/rules.h"

// A finding with a NULL key stands alone. Otherwise `combine` folds it into the first with its key.
static void merge(Arena *arena, Findings *kept, Map *places, const char *key, Finding finding,
                  void combine(Arena *, Finding *, Finding))
{
    const size_t *place = key && kept->items ? map_get(places, key) : NULL;
    if (place) {
        combine(arena, &kept->items[*place], finding);
        return;
    }
    if (key)
        map_put(arena, places, key, arena_copy(arena, &kept->count, sizeof kept->count));
    PUSH(arena, kept, finding);
}

static void keep_more_serious(Arena *arena, Finding *kept, Finding other)
{
    (void)arena;
    bool is_worse = other.effect != kept->effect ? other.effect > kept->effect
                                                 : other.severity > kept->severity;
    if (other.ignored != kept->ignored ? kept->ignored : is_worse)
        *kept = other;
}

void add_finding_once(Arena *arena, Findings *kept, Map *places, const char *key, Finding finding)
{
    merge(arena, kept, places, key, finding, keep_more_serious);
}

static void join_files(Arena *arena, Finding *kept, Finding other)
{
    enum { MAX_COMPARED_FILES = 64 }; // only load faults repeat a file, and they have few files
    const char *file = other.files.count ? other.files.items[0] : NULL;
    if (!file || (kept->files.count < MAX_COMPARED_FILES && strings_contain(&kept->files, file)))
        return;
    Strings files = kept->files, packages = kept->other_packages;
    const Package *outweighed = other.weight > kept->weight ? kept->package : other.package;
    PUSH(arena, &files, file);
    if (outweighed && packages.count < MAX_COMPARED_FILES)
        strings_add_new(arena, &packages, outweighed->name);
    if (other.weight > kept->weight) {
        *kept = other;
        files.items[files.count - 1] = files.items[0];
        files.items[0] = file;
    }
    kept->files = files;
    kept->other_packages = packages;
}

// Lists the other packages with this fault, since the message names one and the user must mend all.
static void name_other_packages(Arena *arena, Finding *finding)
{
    enum { MAX_NAMED = 8 };
    Strings others = {0};
    EACH (name, &finding->other_packages)
        if (!finding->package || !str_equal(*name, finding->package->name))
            PUSH(arena, &others, *name);
    if (others.count)
        PUSH(arena, &finding->evidence, {"also in", str_join_some(arena, &others, MAX_NAMED)});
}

static const char *merge_key(Arena *arena, const Finding *finding, Verdict effect)
{
    return str_format(arena, "%d %d %d %s", finding->rule, effect, finding->ignored,
                      finding->cause);
}

// Whether a missing or overwritten library also has a worse finding. One that stops the import is
// not reported again for a feature.
static bool repeats_worse_finding(Arena *arena, const Map *by_cause, const Finding *finding)
{
    if (!finding->cause ||
        (finding->rule != RULE_LIBRARY_MISSING && finding->rule != RULE_PACKAGE_OVERLAP))
        return false;
    for (Verdict worse = MAX(finding->effect + 1, VERDICT_PARTIAL); worse <= VERDICT_FAILS; worse++)
        if (map_get(by_cause, merge_key(arena, finding, worse)))
            return true;
    return false;
}

// Whether a warning is an error's message, with only a reason added after a semicolon.
static bool repeats_error(Arena *arena, const Map *errors, const Finding *finding)
{
    const char *reason = strrchr(finding->message, ';');
    return reason && finding->severity == SEVERITY_WARNING &&
           map_get(errors, str_slice(arena, finding->message, (size_t)(reason - finding->message)));
}

Findings merge_by_cause(Arena *arena, const Findings *findings)
{
    Findings causes = {0}, sorted = {0};
    Map by_cause = {0}, errors = {0};
    EACH (finding, findings)
        merge(arena, &causes, &by_cause,
              finding->cause ? merge_key(arena, finding, finding->effect) : NULL, *finding,
              join_files);
    EACH (finding, &causes) {
        name_other_packages(arena, finding);
        if (finding->severity == SEVERITY_ERROR && !finding->ignored)
            map_add(arena, &errors, finding->message);
    }
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        EACH (finding, &causes)
            if ((int)finding->severity == severity &&
                !repeats_worse_finding(arena, &by_cause, finding) &&
                !repeats_error(arena, &errors, finding))
                PUSH(arena, &sorted, *finding);
    return sorted;
}
