#include "report/check.h"

#include <string.h>

#include "base/map.h"
#include "report/finding.h"

enum { MAX_SHOWN_PLACES = 8 };

static const char *lowest_driver(Arena *arena, const Judgement *judgement)
{
    return driver_version_text(arena, judgement->min_driver.version);
}

static void write_only_result(Page *page, const Judgement *judgement)
{
    Arena *arena = page->arena;
    page_verdict(page, judgement->verdict);
    page_add(page, STYLE_PLAIN, " on %s", gpu_label(arena, &judgement->gpu));
    if (judgement->driver.cuda.count)
        page_add(page, STYLE_PLAIN, ", %s", driver_label(arena, &judgement->driver));
    else if (lowest_driver(arena, judgement))
        page_add(page, STYLE_PLAIN, ", with driver %s or later (%s)",
                 lowest_driver(arena, judgement), floor_cause(arena, &judgement->min_driver));
    page_end_line(page);
}

static bool has_several_inputs(const Judgements *judgements)
{
    return judgements->items[0].inventory != judgements->items[judgements->count - 1].inventory;
}

static void write_table(Page *page, const Judgements *judgements)
{
    Arena *arena = page->arena;
    size_t gpu_width = 0, worst_count = 0;
    Verdict worst = worst_verdict(judgements);
    EACH (judgement, judgements) {
        gpu_width = MAX(gpu_width, strlen(gpu_label(arena, &judgement->gpu)));
        worst_count += judgement->verdict == worst;
    }
    page_verdict(page, worst);
    page_line(page, " in %zu of %zu checks", worst_count, judgements->count);
    EACH (judgement, judgements) {
        bool is_first =
            judgement == judgements->items || judgement[-1].inventory != judgement->inventory;
        if (is_first)
            page_end_line(page);
        if (is_first && has_several_inputs(judgements))
            page_line(page, "%s", judgement->inventory->input);
        page_tab(page, 2);
        page_verdict(page, judgement->verdict);
        page_tab(page, 12);
        page_add(page, STYLE_PLAIN, "%s", gpu_label(arena, &judgement->gpu));
        const char *lowest = lowest_driver(arena, judgement);
        const char *driver = judgement->driver.cuda.count ? driver_label(arena, &judgement->driver)
                             : lowest ? str_format(arena, "driver %s or later", lowest)
                                      : NULL;
        if (driver) {
            page_tab(page, 14 + gpu_width);
            page_add(page, STYLE_PLAIN, "%s", driver);
        }
        page_end_line(page);
    }
}

typedef struct {
    const Finding *finding;
    Strings places;
} SharedCause;

// A cause that several results share is printed once.
static void write_causes(Page *page, const Judgements *judgements)
{
    Arena *arena = page->arena;
    VEC(SharedCause *) causes = {0};
    Map by_words = {0};
    EACH (judgement, judgements) {
        EACH (finding, &judgement->findings) {
            const char *key = str_format(arena, "%s\n%s\n%s", finding->path ? finding->path : "",
                                         finding->message, finding->fix);
            SharedCause *cause = map_get(&by_words, key);
            if (!cause) {
                cause = NEW(arena, SharedCause);
                cause->finding = finding;
                map_put(arena, &by_words, key, cause);
                PUSH(arena, &causes, cause);
            }
            strings_add_new(arena, &cause->places, gpu_label(arena, &judgement->gpu));
        }
    }
    EACH (cause, &causes)
        write_finding(page, (*cause)->finding,
                      judgements->count > 1
                          ? str_join_some(arena, &(*cause)->places, MAX_SHOWN_PLACES)
                          : NULL);
}

void write_check(Page *page, const Judgements *judgements)
{
    if (judgements->count == 1)
        write_only_result(page, judgements->items);
    else
        write_table(page, judgements);
    write_causes(page, judgements);
}

static void put_result(Json result, const Judgement *judgement)
{
    Arena *arena = result.arena;
    put_string(result, "input", judgement->inventory->input);
    put_string(result, "machine", judgement->machine->name);
    Json gpu = put_object(result, "gpu");
    put_string(gpu, "name", judgement->gpu.name);
    put_string(gpu, "arch", arch_name(arena, judgement->gpu.arch));
    put_string(result, "driver", driver_version_text(arena, judgement->driver.version));
    put_version(result, "cuda", judgement->driver.cuda);
    put_string(result, "verdict", verdict_name(judgement->verdict));
    put_string(result, "min_driver", lowest_driver(arena, judgement));
    put_list(result, "packages");
    put_findings(result, &judgement->findings);
}

void put_check(Json document, const Judgements *judgements)
{
    put_string(document, "verdict", verdict_name(worst_verdict(judgements)));
    Json results = put_list(document, "results");
    EACH (judgement, judgements)
        put_result(put_object(results, NULL), judgement);
}
