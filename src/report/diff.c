// The result of `diff`.
#include <string.h>

#include "report/causes.h"
#include "report/finding.h"
#include "report/parts.h"
#include "report/report.h"

static void write_gpus(Page *page, const Comparison *comparison)
{
    static const struct {
        Change change;
        const char *label;
        Style style;
    } rows[] = {{CHANGE_LOST, "lost", STYLE_BAD},
                {CHANGE_TO_JIT, "now JIT", STYLE_DOUBT},
                {CHANGE_GAINED, "gained", STYLE_GOOD},
                {CHANGE_OTHER, "changed", STYLE_PLAIN}};
    EACH_ROW (row, rows) {
        EACH (gpu, &comparison->gpus) {
            if (gpu->change != row->change)
                continue;
            page_tab(page, 2);
            page_add(page, row->style, "%s", row->label);
            page_tab(page, PAGE_FIELD_COLUMN);
            page_line(page, "%-7s %-24s %s -> %s", arch_name(page->arena, gpu->arch),
                      gpu->examples ? gpu->examples : "", verdict_name(gpu->old),
                      verdict_name(gpu->new));
        }
    }
}

// Skips a GPU whose drivers are those of the whole build, since the summary line says that already.
static void write_gpu_drivers(Page *page, const Comparison *comparison)
{
    Arena *arena = page->arena;
    EACH (gpu, &comparison->gpus) {
        if (!gpu->driver_rose ||
            (version_compare(gpu->new_driver.version, comparison->new.min_driver.version) == 0 &&
             version_compare(gpu->new_driver.version, comparison->old.min_driver.version) > 0))
            continue;
        page_tab(page, 2);
        page_add(page, STYLE_BAD, "driver");
        page_tab(page, PAGE_FIELD_COLUMN);
        page_line(page, "%-7s %-24s %s -> %s", arch_name(arena, gpu->arch),
                  gpu->examples ? gpu->examples : "",
                  driver_version_text(arena, gpu->old_driver.version),
                  driver_version_text(arena, gpu->new_driver.version));
    }
}

static void write_floor(Page *page, const char *label, const char *old, const char *new,
                        const Floor *floor)
{
    Arena *arena = page->arena;
    if (str_equal(old, new))
        page_field(page, label, old ? str_format(arena, "%s or later, as before", old) : NULL);
    else
        page_field(page, label,
                   str_format(arena, "%s -> %s", old ? old : "none",
                              new ? str_format(arena, "%s (%s)", new, floor_cause(arena, floor))
                                  : "none"));
}

static void write_sizes(Page *page, const Comparison *comparison)
{
    Arena *arena = page->arena;
    if (!comparison->sizes.count)
        return;
    page_end_line(page);
    int width = TARGET_COLUMN_WIDTH;
    EACH (size, &comparison->sizes)
        width = MAX(width, (int)strlen(target_name(arena, size->target)));
    page_add(page, STYLE_BOLD, "  %-*s %11s %11s %12s", width, "target", "old", "new", "change");
    page_end_line(page);
    EACH (size, &comparison->sizes) {
        uint64_t gap = MAX(size->old, size->new) - MIN(size->old, size->new);
        page_line(page, "  %-*s %11s %11s %12s", width, target_name(arena, size->target),
                  size->old ? size_text(arena, size->old) : "-",
                  size->new ? size_text(arena, size->new) : "-",
                  gap ? str_format(arena, "%c%s", size->new > size->old ? '+' : '-',
                                   size_text(arena, gap))
                      : "none");
    }
}

// Names what was lost. Without this, "support was lost" could head a list of nothing but gains.
static const char *losses_text(Arena *arena, const Comparison *comparison)
{
    size_t lost = 0, now_jit = 0;
    Strings losses = {0};
    EACH (gpu, &comparison->gpus) {
        lost += gpu->change == CHANGE_LOST;
        now_jit += gpu->change == CHANGE_TO_JIT && gpu->is_loss && !gpu->driver_rose;
    }
    if (lost)
        PUSH(arena, &losses, str_format(arena, "%s of GPU", str_counted(arena, lost, "kind")));
    if (now_jit)
        PUSH(arena, &losses,
             str_format(arena, "machine code for %s of GPU", str_counted(arena, now_jit, "kind")));
    if (comparison->driver_rose)
        PUSH(arena, &losses, "older drivers");
    if (comparison->glibc_rose)
        PUSH(arena, &losses, "systems with an older glibc");
    return losses.count ? str_format(arena, ": %s", str_join(arena, &losses, ", ")) : "";
}

const char *diff_answer(const Comparison *comparison)
{
    if (comparison->support_lost)
        return "support was lost";
    return comparison->undecided.count ? "unknown whether support was lost" : "no support was lost";
}

// One line for each reason, which names every architecture that it holds for.
static void write_reasons(Page *page, const Comparison *comparison)
{
    typedef struct {
        const GpuChange *first;
        Strings archs;
    } Reason;
    Arena *arena = page->arena;
    VEC(Reason *) reasons = {0};
    Map by_text = {0};
    EACH (gpu, &comparison->gpus) {
        if (!gpu->is_loss || !gpu->why)
            continue;
        const char *arch = arch_name(arena, gpu->arch),
                   *key = with_word_replaced(arena, gpu->why, arch, "");
        Reason *reason = map_get(&by_text, key);
        if (!reason) {
            reason = arena_copy(arena, &(Reason){gpu}, sizeof *reason);
            map_put(arena, &by_text, key, reason);
            PUSH(arena, &reasons, reason);
        }
        PUSH(arena, &reason->archs, arch);
    }
    EACH (reason, &reasons)
        page_wrapped_field(page, reason == reasons.items ? "why" : "",
                           with_word_replaced(arena, (*reason)->first->why,
                                              (*reason)->archs.items[0],
                                              str_join(arena, &(*reason)->archs, "/")));
}

void write_diff(Page *page, const Comparison *comparison)
{
    Arena *arena = page->arena;
    const Inspection *old = &comparison->old, *new = &comparison->new;
    page_add(page,
             comparison->support_lost      ? STYLE_BAD
             : comparison->undecided.count ? STYLE_DOUBT
                                           : STYLE_GOOD,
             "%s", diff_answer(comparison));
    page_line(page, " from %s to %s%s", old->inventory->input, new->inventory->input,
              losses_text(arena, comparison));
    page_end_line(page);
    if (comparison->undecided.count)
        page_field(page, "because", str_join_some(arena, &comparison->undecided, 3));
    write_gpus(page, comparison);
    write_gpu_drivers(page, comparison);
    write_reasons(page, comparison);
    write_floor(page, "driver", driver_version_text(arena, old->min_driver.version),
                driver_version_text(arena, new->min_driver.version), &new->min_driver);
    write_floor(page, "glibc", version_text(arena, old->min_glibc.version),
                version_text(arena, new->min_glibc.version), &new->min_glibc);
    if (comparison->needs_added.count)
        page_field(page, "needs", str_join(arena, &comparison->needs_added, " "));
    if (comparison->needs_removed.count)
        page_field(page, "drops", str_join(arena, &comparison->needs_removed, " "));
    write_sizes(page, comparison);
    EACH (finding, &old->findings)
        write_finding(page, finding, old->inventory->input);
    EACH (finding, &new->findings)
        write_finding(page, finding, new->inventory->input);
    write_unused_waivers(page, &comparison->unused_waivers);
}

static void put_changed(Json document, const char *key, const Comparison *comparison, Change change)
{
    Json list = put_list(document, key);
    EACH (gpu, &comparison->gpus)
        if (gpu->change == change)
            put_string(list, NULL, arch_name(list.arena, gpu->arch));
}

static void put_pair(Json parent, const char *old, const char *new)
{
    put_string(parent, "old", old);
    put_string(parent, "new", new);
}

void put_diff(Json document, const Comparison *comparison)
{
    Arena *arena = document.arena;
    const Inspection *old = &comparison->old, *new = &comparison->new;
    put_bool(document, "support_lost", comparison->support_lost);
    put_strings(document, "undecided", &comparison->undecided);
    put_strings(document, "unused_waivers", &comparison->unused_waivers);
    put_changed(document, "lost", comparison, CHANGE_LOST);
    put_changed(document, "gained", comparison, CHANGE_GAINED);
    put_changed(document, "now_jit", comparison, CHANGE_TO_JIT);
    put_pair(put_object(document, "min_driver"),
             driver_version_text(arena, old->min_driver.version),
             driver_version_text(arena, new->min_driver.version));
    put_pair(put_object(document, "min_glibc"), version_text(arena, old->min_glibc.version),
             version_text(arena, new->min_glibc.version));
    Json needed = put_object(document, "needed");
    put_strings(needed, "added", &comparison->needs_added);
    put_strings(needed, "removed", &comparison->needs_removed);
    Json gpus = put_object(document, "gpus"), bytes = put_object(document, "bytes");
    Json risen = put_list(document, "driver_rose");
    EACH (gpu, &comparison->gpus) {
        Json item = put_object(gpus, arch_name(arena, gpu->arch));
        put_pair(item, verdict_name(gpu->old), verdict_name(gpu->new));
        put_pair(put_object(item, "min_driver"),
                 driver_version_text(arena, gpu->old_driver.version),
                 driver_version_text(arena, gpu->new_driver.version));
        if (gpu->driver_rose)
            put_string(risen, NULL, arch_name(arena, gpu->arch));
    }
    EACH (size, &comparison->sizes) {
        Json pair = put_object(bytes, target_name(arena, size->target));
        put_number(pair, "old", size->old);
        put_number(pair, "new", size->new);
    }
}
