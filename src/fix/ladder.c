#include <time.h>

#include "fix/planning.h"

enum { MAX_RUNGS = 40 };

static const Error *next_release(Arena *arena, Lab *lab, const Ladder *ladder, const char *relation,
                                 const char *version, Release *release)
{
    const Package *package = ladder->package;
    return lab->find_release(lab,
                             &(ReleaseQuery){package->name, package->installer,
                                             str_format(arena, "%s%s", relation, version),
                                             ladder->goes_up},
                             release);
}

// Where each trial is an install, the ladder skips patch releases after its first rung: 4.53.0
// leads down to 4.52.4, 4.51.3 and 4.50.3. A 0.0.x version, as xformers has, skips nothing.
static const Error *add_rung(Arena *arena, Lab *lab, Ladder *ladder)
{
    size_t count = ladder->rungs.count;
    const char *last = count ? ladder->rungs.items[count - 1].version : ladder->package->version;
    last = str_slice(arena, last, strcspn(last, "+"));
    Version series = version_scan(last, NULL);
    Release next = {0};
    if (count && lab->is_costly && (series.part[0] || series.part[1]))
        TRY(next_release(
            arena, lab, ladder, ladder->goes_up ? ">=" : "<",
            str_format(arena, "%u.%u", series.part[0], series.part[1] + ladder->goes_up), &next));
    if (!next.version)
        TRY(next_release(arena, lab, ladder, ladder->goes_up ? ">" : "<", last, &next));
    if (!ladder->goes_up && count && ladder->earliest && next.date &&
        strcmp(next.date, ladder->earliest) < 0)
        next.version = NULL;
    if (next.version)
        PUSH(arena, &ladder->rungs, next);
    ladder->is_whole = !next.version || ladder->rungs.count == MAX_RUNGS;
    return NULL;
}

const Error *ladder_rung(Arena *arena, Lab *lab, Ladder *ladder, size_t index, Release *release)
{
    while (!ladder->is_whole && ladder->rungs.count <= index)
        TRY(add_rung(arena, lab, ladder));
    *release = index < ladder->rungs.count ? ladder->rungs.items[index] : (Release){0};
    return NULL;
}

const Error *ladder_index(Arena *arena, Lab *lab, Ladder *ladder, const char *version,
                          size_t *index)
{
    for (*index = 0;; ++*index) {
        Release rung;
        TRY(ladder_rung(arena, lab, ladder, *index, &rung));
        int order = rung.version
                        ? release_compare(ladder->package->is_conda_record, rung.version, version)
                        : 0;
        if (ladder->goes_up ? order >= 0 : order <= 0)
            return NULL;
    }
}

const Error *release_date(Arena *arena, Lab *lab, const Package *package, const char **date)
{
    Release release = {0};
    const char *version = package->version;
    const char *exact = str_format(arena, "==%.*s", (int)strcspn(version, "+"), version);
    TRY(lab->find_release(lab, &(ReleaseQuery){package->name, package->installer, exact},
                          &release));
    *date = release.date;
    return NULL;
}

const char *days_later(Arena *arena, const char *date, int days)
{
    struct tm day = {0};
    if (!strptime(date, "%Y-%m-%d", &day))
        return date;
    day.tm_mday += days;
    timegm(&day); // normalises the day, month and year
    return str_format(arena, "%04d-%02d-%02d", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday);
}
