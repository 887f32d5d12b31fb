// What follows the verdicts of `check`: each root cause once, in as much detail as there is room
// for.
#include "report/parts.h"

enum { LAST_LINES = 2 };

typedef struct {
    Arena *arena;
    Causes causes;
    Spread spread;
    Detail *details; // one for each cause
    size_t *lines;   // how many lines each cause takes
    size_t room;     // in lines
} Layout;

static size_t lines_of(const Layout *layout, const Cause *cause, Detail detail)
{
    SCRATCH(scratch, layout->arena);
    Page page = blank_page(scratch);
    write_cause(&page, cause, layout->spread, detail);
    return page.lines;
}

static bool is_first_of_one_line(const Layout *layout, size_t index)
{
    return layout->details[index] == DETAIL_LINE && layout->details[index - 1] != DETAIL_LINE;
}

static size_t lines_taken(const Layout *layout)
{
    size_t lines = 0;
    for (size_t i = 0; i < layout->causes.count && layout->details[i] != DETAIL_NONE; i++)
        lines += layout->lines[i] + is_first_of_one_line(layout, i);
    return lines;
}

// Raises each of the first `count` causes to `detail` in turn. Stops and returns false at the first
// that does not fit, so that no cause gets less detail than a less serious one.
static bool raise_to(Layout *layout, size_t count, Detail detail)
{
    for (size_t i = 0; i < count; i++) {
        Detail before = layout->details[i];
        size_t lines_before = layout->lines[i];
        if (before >= detail)
            continue;
        layout->details[i] = detail;
        layout->lines[i] = lines_of(layout, layout->causes.items[i], detail);
        if (lines_taken(layout) > layout->room && before + i > 0) {
            layout->details[i] = before;
            layout->lines[i] = lines_before;
            return false;
        }
    }
    return true;
}

static size_t count_at_least(const Causes *causes, Urgency urgency)
{
    size_t count = 0;
    while (count < causes->count && causes->items[count]->urgency >= urgency)
        count++;
    return count;
}

// The worst cause always gets its fix. Then the causes that fail the check get a line, a fix and
// evidence, in that order, before warnings get any room.
static void share_room(Layout *layout)
{
    size_t blocking = count_at_least(&layout->causes, URGENCY_BLOCKS),
           asking = count_at_least(&layout->causes, URGENCY_ADVICE);
    raise_to(layout, MIN(asking, 1), DETAIL_SHORT);
    if (!raise_to(layout, blocking, DETAIL_LINE) || !raise_to(layout, blocking, DETAIL_SHORT))
        return;
    raise_to(layout, blocking, DETAIL_USUAL);
    if (raise_to(layout, asking, DETAIL_LINE) && raise_to(layout, asking, DETAIL_SHORT) &&
        !blocking)
        raise_to(layout, asking, DETAIL_USUAL);
}

static void write_causes(Page *page, const Layout *layout)
{
    for (size_t i = 0; i < layout->causes.count && layout->details[i] != DETAIL_NONE; i++) {
        if (is_first_of_one_line(layout, i))
            page_end_line(page);
        write_cause(page, layout->causes.items[i], layout->spread, layout->details[i]);
    }
}

// "2 errors", "1 note"
static Strings count_left_out(const Layout *layout)
{
    enum { WAIVED = SEVERITY_ERROR + 1 };
    size_t counts[WAIVED + 1] = {0};
    for (size_t i = 0; i < layout->causes.count; i++) {
        const Finding *finding = cause_finding(layout->causes.items[i]);
        counts[finding->ignored ? WAIVED : finding->severity] += layout->details[i] == DETAIL_NONE;
    }
    Strings parts = {0};
    for (size_t i = 0; i < layout->causes.count && !parts.count; i++)
        if (layout->details[i] == DETAIL_LINE || layout->details[i] == DETAIL_SHORT)
            PUSH(layout->arena, &parts, "details");
    for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
        if (counts[severity])
            PUSH(layout->arena, &parts,
                 str_counted(layout->arena, counts[severity], severity_name((Severity)severity)));
    if (counts[WAIVED])
        PUSH(layout->arena, &parts, str_counted(layout->arena, counts[WAIVED], "ignored finding"));
    return parts;
}

static void write_all_requirements(Page *page, const Judgements *judgements)
{
    EACH (judgement, judgements)
        if (judgement == judgements->items || judgement[-1].inventory != judgement->inventory)
            write_requirements(page, judgement->inventory);
}

void write_unused_waivers(Page *page, const Strings *waivers)
{
    if (!waivers->count)
        return;
    page_end_line(page);
    page_add(page, STYLE_DOUBT, "Waivers that match nothing:");
    page_add(page, STYLE_PLAIN, " ");
    page_wrap(page, str_join(page->arena, waivers, ", "), 2);
}

static void write_everything(Page *page, const CheckReport *report)
{
    Causes causes = causes_of(page->arena, report, true);
    Spread spread = spread_of(page->arena, &report->judgements);
    EACH (cause, &causes)
        write_cause(page, *cause, spread, DETAIL_ALL);
    write_all_requirements(page, &report->judgements);
    write_unused_waivers(page, &report->unused_waivers);
}

void write_check_details(Page *page, const CheckReport *report, size_t lines)
{
    if (report->is_verbose) {
        write_everything(page, report);
        return;
    }
    Arena *arena = page->arena;
    Page waivers = blank_page(arena), needs = blank_page(arena);
    write_unused_waivers(&waivers, &report->unused_waivers);
    write_all_requirements(&needs, &report->judgements);
    Layout layout = {arena, causes_of(arena, report, false), spread_of(arena, &report->judgements),
                     .room = lines - MIN(lines, LAST_LINES + waivers.lines)};
    layout.details = NEW_ARRAY(arena, Detail, layout.causes.count);
    layout.lines = NEW_ARRAY(arena, size_t, layout.causes.count);
    share_room(&layout);
    write_causes(page, &layout);
    Strings left_out = count_left_out(&layout);
    if (!needs.lines || lines_taken(&layout) + needs.lines <= layout.room)
        write_all_requirements(page, &report->judgements);
    else
        PUSH(arena, &left_out, "the libraries left to others");
    write_unused_waivers(page, &report->unused_waivers);
    if (!left_out.count)
        return;
    page_end_line(page);
    page_wrap(page, str_format(arena, "--verbose adds: %s.", str_join(arena, &left_out, ", ")), 0);
}
