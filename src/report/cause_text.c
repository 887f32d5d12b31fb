// One root cause, as text.
#include <string.h>

#include "base/map.h"
#include "report/finding.h"
#include "report/fix_text.h"
#include "report/parts.h"
#include "report/places.h"

enum {
    MAX_LISTED = 8,
    MAX_SHORT_TEXT = 260,
    MAX_EVIDENCE = 4,
    MAX_OTHER_MESSAGES = 2,
    MAX_FIXES = 3,
    MAX_SHORT_NAME = 16,
    FIELD_WIDTH = PAGE_WIDTH - PAGE_FIELD_COLUMN,
};

// Strings in the order in which they came, each once.
typedef struct {
    Strings list;
    Map seen;
} Distinct;

static void add_distinct(Arena *arena, Distinct *distinct, const char *string)
{
    if (string && map_add(arena, &distinct->seen, string))
        PUSH(arena, &distinct->list, string);
}

// One GPU model may be in several groups of machines, so when there are several, the group is
// named.
static const char *place_name(Arena *arena, const Judgement *judgement, Spread spread)
{
    if (spread.is_told_by_gpu)
        return short_gpu_name(arena, judgement);
    const char *group = spread.has_machines ? group_name(arena, judgement) : NULL;
    if (group && judgement->machine->gpus.count > 1)
        return str_format(arena, "%s (%s)", group, short_gpu_name(arena, judgement));
    return group ? group : gpu_text(arena, judgement);
}

Spread spread_of(Arena *arena, const Judgements *judgements)
{
    Spread spread = {.has_machines = has_several_machines(judgements)};
    Map places = {0}, gpus = {0};
    size_t longest = 0;
    EACH (judgement, judgements) {
        const char *name = place_name(arena, judgement, spread);
        longest = MAX(longest, strlen(name));
        spread.places += map_add(arena, &places, name);
        map_add(arena, &gpus, short_gpu_name(arena, judgement));
        spread.has_inputs |= judgement->inventory->input != judgements->items[0].inventory->input;
    }
    spread.is_told_by_gpu =
        spread.has_machines && longest > MAX_SHORT_NAME && gpus.count == spread.places;
    return spread;
}

// The occurrences whose message, or whose fix, differs only in the arch that it names.
typedef struct {
    Occurrence first;
    Distinct places, archs;
} Wording;

typedef VEC(Wording *) Wordings;

static const char *without_arch(Arena *arena, const char *text, const Judgement *judgement)
{
    const char *flag = str_format(arena, "compute_%u", judgement->gpu.arch);
    const char *general = with_arch_replaced(arena, text, judgement, "");
    const char *found = strstr(general, flag);
    return found
               ? str_format(arena, "%.*s%s", (int)(found - general), general, found + strlen(flag))
               : general;
}

static Wordings wordings_of(Arena *arena, const Cause *cause, Spread spread, bool of_fix)
{
    Wordings wordings = {0};
    Map by_text = {0};
    EACH (occurrence, &cause->occurrences) {
        const Judgement *judgement = occurrence->judgement;
        const char *text =
            of_fix ? fix_text(arena, occurrence->finding->fix) : occurrence->finding->message;
        if (!text)
            continue;
        const char *key = without_arch(arena, text, judgement);
        Wording *wording = map_get(&by_text, key);
        if (!wording && !of_fix && wordings.count &&
            str_starts(text, wordings.items[0]->first.finding->message))
            wording = wordings.items[0]; // it only adds a remark
        if (!wording) {
            wording = arena_copy(arena, &(Wording){*occurrence}, sizeof *wording);
            map_put(arena, &by_text, key, wording);
            PUSH(arena, &wordings, wording);
        }
        add_distinct(arena, &wording->places, place_name(arena, judgement, spread));
        add_distinct(arena, &wording->archs, gpu_arch_name(arena, &judgement->gpu));
    }
    return wordings;
}

static int compare_archs(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static const char *archs_text(Arena *arena, const Wording *wording, size_t first,
                              const char *separator)
{
    Strings archs = {0};
    for (size_t i = first; i < wording->archs.list.count; i++)
        PUSH(arena, &archs, wording->archs.list.items[i]);
    SORT(&archs, compare_archs);
    return str_join(arena, &archs, separator);
}

// Shortens a text to a few lines, and clips any word that is wider than a line.
static const char *shortened(Arena *arena, const char *text)
{
    Text result = {.arena = arena};
    for (size_t length; *text; text += length) {
        length = *text == ' ' ? 1 : strcspn(text, " ");
        text_add(&result, "%s", clipped(arena, str_slice(arena, text, length), FIELD_WIDTH));
    }
    return first_words(arena, text_string(&result), MAX_SHORT_TEXT);
}

static const char *message_of(Arena *arena, const Wording *wording)
{
    const char *message = wording->first.finding->message;
    if (wording->archs.list.count > 1)
        message = with_arch_replaced(arena, message, wording->first.judgement,
                                     archs_text(arena, wording, 0, "/"));
    return shortened(arena, message);
}

static void write_list(Page *page, const char *label, const Strings *items, Detail detail)
{
    if (items->count)
        page_wrapped_field(
            page, label,
            detail == DETAIL_ALL
                ? str_join_some(page->arena, items, MAX_LISTED)
                : clipped(page->arena, join_within(page->arena, items, FIELD_WIDTH), FIELD_WIDTH));
}

static void write_where(Page *page, const Cause *cause, Spread spread, Detail detail)
{
    Arena *arena = page->arena;
    Distinct places = {0}, inputs = {0};
    EACH (occurrence, &cause->occurrences) {
        const char *input = occurrence->judgement->inventory->input;
        if (spread.places > 1)
            add_distinct(arena, &places, place_name(arena, occurrence->judgement, spread));
        if (spread.has_inputs && !strings_contain(&occurrence->finding->files, input))
            add_distinct(arena, &inputs, input);
    }
    write_list(page, "in", &inputs.list, detail);
    if (places.list.count < spread.places || detail == DETAIL_ALL)
        write_list(page, "on", &places.list, detail);
    else if (detail == DETAIL_USUAL)
        page_field(page, "on", spread.has_machines ? "every machine" : "every GPU");
}

static void write_evidence(Page *page, const Cause *cause)
{
    Arena *arena = page->arena;
    const Finding *first = cause_finding(cause);
    Distinct files = {0};
    Strings kernels = {0};
    EACH (occurrence, &cause->occurrences) {
        const Finding *finding = occurrence->finding;
        EACH (file, &finding->files)
            add_distinct(arena, &files, *file);
        if (occurrence->judgement == cause->occurrences.items[0].judgement)
            APPEND(arena, &kernels, &finding->kernels);
    }
    write_list(page, files.list.count > 1 ? "files" : "file", &files.list, DETAIL_USUAL);
    // If the finding names kernels, skip its "has" lines of targets, which say less.
    size_t shown = 0;
    EACH (evidence, &first->evidence)
        if ((!first->kernels.count || !str_equal(evidence->label, "has")) && shown++ < MAX_EVIDENCE)
            page_wrapped_field(page, evidence->label, shortened(arena, evidence->text));
    write_kernel_families(page, &kernels);
    write_symptom(page, first);
}

// "580 on a and b; 595 on c". NULL if no occurrence has such a version.
static const char *versions_by_place(Arena *arena, const Cause *cause, Spread spread,
                                     bool of_compat)
{
    Distinct versions = {0};
    Map places_of = {0};
    EACH (occurrence, &cause->occurrences) {
        const Fix *upgrade = fix_way_of_kind(occurrence->finding->fix, FIX_DRIVER);
        const char *version = of_compat ? version_text(arena, upgrade->compat)
                                        : driver_version_text(arena, upgrade->version);
        if (!version)
            continue;
        if (!map_get(&places_of, version))
            map_put(arena, &places_of, version, NEW(arena, Distinct));
        add_distinct(arena, &versions, version);
        add_distinct(arena, map_get(&places_of, version),
                     place_name(arena, occurrence->judgement, spread));
    }
    EACH (version, &versions.list) {
        const Distinct *places = map_get(&places_of, *version);
        *version = str_format(arena, "%s on %s", *version,
                              join_within(arena, &places->list, FIELD_WIDTH / 2));
    }
    return versions.list.count ? str_join(arena, &versions.list, "; ") : NULL;
}

// One fix for machines that all need a newer driver, though not the same driver. NULL for other
// fixes.
static const char *shared_upgrade(Arena *arena, const Cause *cause, Spread spread)
{
    Distinct others = {0};
    EACH (occurrence, &cause->occurrences) {
        const Fix *upgrade = fix_way_of_kind(occurrence->finding->fix, FIX_DRIVER);
        if (!upgrade)
            return NULL;
        add_distinct(arena, &others, fix_text(arena, upgrade->otherwise));
    }
    Text fix = {.arena = arena};
    const char *compat = versions_by_place(arena, cause, spread, true);
    text_add(&fix, "install driver %s", versions_by_place(arena, cause, spread, false));
    if (compat)
        text_add(&fix, "; or put on LD_LIBRARY_PATH cuda-compat %s", compat);
    if (others.list.count == 1)
        text_add(&fix, "; or %s", others.list.items[0]);
    return text_string(&fix);
}

// A fix that names an arch is shown for the first arch only, since its flags must work when pasted.
static void write_fixes(Page *page, const Cause *cause, Spread spread)
{
    Arena *arena = page->arena;
    Wordings fixes = wordings_of(arena, cause, spread, true);
    const char *upgrade =
        fixes.count > 1 && spread.places > 1 ? shared_upgrade(arena, cause, spread) : NULL;
    if (upgrade) {
        page_command_field(page, "fix", upgrade);
        return;
    }
    for (size_t i = 0; i < MIN(fixes.count, MAX_FIXES); i++) {
        const Wording *wording = fixes.items[i];
        const char *fix = fix_text(arena, wording->first.finding->fix);
        if (wording->archs.list.count > 1 &&
            !str_equal(without_arch(arena, fix, wording->first.judgement), fix))
            fix =
                str_format(arena, "%s; likewise for %s", fix, archs_text(arena, wording, 1, ", "));
        if (fixes.count > 1 && spread.places > 1)
            fix = str_format(arena, "on %s: %s",
                             join_within(arena, &wording->places.list, FIELD_WIDTH / 2), fix);
        page_command_field(page, i ? "" : "fix", fix);
    }
    if (fixes.count > MAX_FIXES)
        page_field(page, "", "and other fixes elsewhere");
}

void write_cause(Page *page, const Cause *cause, Spread spread, Detail detail)
{
    Arena *arena = page->arena;
    const Finding *first = cause_finding(cause);
    if (detail == DETAIL_ALL) {
        spread.is_told_by_gpu = false;
        write_heading(page, first, first->message);
        write_where(page, cause, spread, detail);
        write_finding_fields(page, first);
        return;
    }
    Wordings messages = wordings_of(arena, cause, spread, false);
    if (!messages.count)
        return;
    size_t shown = MIN(messages.count, detail == DETAIL_USUAL ? 1 + MAX_OTHER_MESSAGES : 1);
    const char *message = message_of(arena, messages.items[0]);
    if (detail == DETAIL_LINE) {
        write_one_line(page, first, message);
        return;
    }
    write_heading(page, first,
                  shown == messages.count
                      ? message
                      : str_format(arena, "%s (and %zu like it)", message, messages.count - shown));
    for (size_t i = 1; i < shown; i++)
        page_wrapped_field(page, "also", message_of(arena, messages.items[i]));
    write_where(page, cause, spread, detail);
    if (detail == DETAIL_USUAL)
        write_evidence(page, cause);
    write_fixes(page, cause, spread);
}
