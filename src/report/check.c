// The result of `check`.
#include <string.h>

#include "report/causes.h"
#include "report/finding.h"
#include "report/grid.h"
#include "report/parts.h"
#include "report/places.h"
#include "report/report.h"

// The report aims to fit one screen for one result, and a tall screen for several. A large grid is
// extra.
enum { LINES_FOR_ONE = 24, LINES_FOR_SEVERAL = 40, FEWEST_LINES_OF_DETAILS = 16 };
enum { NAMES_COLUMN = 12 };

static const char *lowest_driver(Arena *arena, const Judgement *judgement)
{
    return driver_version_text(arena, judgement->min_driver.version);
}

// Lists the packages with one verdict: first those that findings are about, then those that a lock
// asks for.
static void write_package_line(Page *page, const Judgement *judgement, const Map *blamed,
                               Verdict verdict, bool is_uncounted)
{
    Arena *arena = page->arena;
    bool is_lock = judgement->inventory->archive_info.lock;
    Strings labels = {0};
    for (int rank = 2; rank >= 0; rank--)
        EACH (item, &judgement->packages)
            if (item->verdict == verdict && package_is_uncounted(judgement, item) == is_uncounted &&
                (map_get(blamed, item->package->name)
                     ? 2
                     : is_lock && item->package->is_requested) == rank)
                PUSH(arena, &labels, package_label(arena, item->package));
    if (!labels.count)
        return;
    page_tab(page, 2);
    page_verdict(page, verdict);
    page_tab(page, NAMES_COLUMN);
    bool shows_number = verdict == VERDICT_RUNS && !is_lock &&
                        strlen(str_join(arena, &labels, ", ")) > PAGE_WIDTH - NAMES_COLUMN;
    const char *mark = is_uncounted ? UNCOUNTED_MARK : "";
    page_line(page, "%s%s",
              shows_number ? str_counted(arena, labels.count, "package")
                           : join_within(arena, &labels, PAGE_WIDTH - NAMES_COLUMN - strlen(mark)),
              mark);
}

// One line for each verdict, and a second for the packages with that verdict that do not count.
static void write_packages_briefly(Page *page, const Judgement *judgement)
{
    Map blamed = blamed_packages(page->arena, &(Judgements){(Judgement *)judgement, 1});
    for (int verdict = VERDICT_FAILS; verdict >= VERDICT_RUNS; verdict--) {
        write_package_line(page, judgement, &blamed, (Verdict)verdict, false);
        write_package_line(page, judgement, &blamed, (Verdict)verdict, true);
    }
}

static void write_only_result(Page *page, const Judgement *judgement, bool is_verbose)
{
    Arena *arena = page->arena;
    Text rest = {.arena = arena};
    text_add(&rest, "on %s", gpu_text(arena, judgement));
    if (judgement->driver.cuda.count)
        text_add(&rest, ", %s", driver_label(arena, &judgement->driver));
    else if (lowest_driver(arena, judgement))
        text_add(&rest, ", with driver %s or later (%s)", lowest_driver(arena, judgement),
                 floor_cause(arena, &judgement->min_driver));
    page_verdict(page, judgement->verdict);
    page_add(page, STYLE_PLAIN, " ");
    page_wrap(page, text_string(&rest), NAMES_COLUMN);
    if (is_verbose)
        write_packages(page, &judgement->packages, 2);
    else
        write_packages_briefly(page, judgement);
}

const char *share_of_checks(Arena *arena, const Judgements *judgements)
{
    size_t worst_count = 0, count = 0;
    Verdict worst = worst_verdict(judgements);
    EACH (judgement, judgements) {
        worst_count += judgement->verdict == worst ? count_members(judgement) : 0;
        count += count_members(judgement);
    }
    return str_format(arena, "in %zu of %s", worst_count, str_counted(arena, count, "check"));
}

void write_check(Page *page, const CheckReport *report)
{
    const Judgements *judgements = &report->judgements;
    bool is_one = judgements->count == 1 && !has_several_machines(judgements);
    if (is_one) {
        write_only_result(page, judgements->items, report->is_verbose);
    } else {
        page_verdict(page, worst_verdict(judgements));
        page_line(page, " %s", share_of_checks(page->arena, judgements));
        write_grid_text(page, report);
    }
    write_unread_summary(page, judgements);
    size_t left_out = judgements->items[0].machine->cpu_nodes_left_out;
    if (left_out) {
        page_end_line(page);
        page_line(page, "Left out: %s with no GPU.", str_counted(page->arena, left_out, "node"));
    }
    if (report->is_prediction && verdict_passes(worst_verdict(judgements), report->fails_on_jit))
        page_line(page, "Nothing was run; `gpuvet run` can prove it.");
    size_t lines = is_one ? LINES_FOR_ONE : LINES_FOR_SEVERAL;
    lines -= MIN(lines, page->lines);
    write_check_details(page, report, is_one ? lines : MAX(lines, FEWEST_LINES_OF_DETAILS));
    write_lock_notes(page, judgements);
}

static void put_result(Json result, const Judgement *judgement)
{
    Arena *arena = result.arena;
    put_string(result, "input", judgement->inventory->input);
    put_string(result, "machine", judgement->machine->name);
    Json gpu = put_object(result, "gpu");
    put_string(gpu, "name", judgement->gpu.name);
    put_string(gpu, "arch", gpu_arch_name(arena, &judgement->gpu));
    if (gpu_target_name(arena, &judgement->gpu))
        put_string(gpu, "target", gpu_target_name(arena, &judgement->gpu));
    put_string(result, "driver", driver_version_text(arena, driver_number(&judgement->driver)));
    put_version(result, "cuda", judgement->driver.cuda);
    put_string(result, "verdict", verdict_name(judgement->verdict));
    put_string(result, "min_driver", lowest_driver(arena, judgement));
    put_packages(result, &judgement->packages);
    put_requirements(put_list(result, "requirements"), judgement->inventory);
    put_lock(result, judgement->inventory);
    put_findings(result, &judgement->findings);
}

void put_check(Json document, const Judgements *judgements)
{
    put_string(document, "verdict", verdict_name(worst_verdict(judgements)));
    Json results = put_list(document, "results");
    EACH (judgement, judgements) {
        Json first = put_object(results, NULL);
        put_result(first, judgement);
        for (size_t i = 1; i < count_members(judgement); i++) {
            Json other = put_object(results, NULL); // shares its values with the first
            if (json_object_update(other.value, first.value) != 0)
                arena_out_of_memory(other.arena);
            put_string(other, "machine", judgement->machine->members.items[i]);
        }
    }
}
