#include "report/report.h"

static void write_no_pick(Page *page, const Picking *picking)
{
    EACH (item, &picking->passed_over) {
        if (item->verdict == VERDICT_UNKNOWN) {
            page_line(page, "# No release is known to run there: %s", item->reason);
            return;
        }
    }
    page_line(page, "# No release that was tried runs there.");
}

// The lines of the requirements file.
static Strings requirement_lines(Arena *arena, const Picking *picking)
{
    Strings lines = {0};
    APPEND(arena, &lines, &picking->index_options);
    EACH (pick, &picking->picks) {
        const char *extras = str_join(arena, &pick->extras, ",");
        if (pick->is_requested || pick->needs_pin)
            PUSH(arena, &lines,
                 str_format(arena, "%s%s%s%s==%s", pick->name, *extras ? "[" : "", extras,
                            *extras ? "]" : "", pick->version));
    }
    return lines;
}

static Strings unread_names(Arena *arena, const Picking *picking)
{
    Strings names = {0};
    EACH (pick, &picking->picks)
        if (pick->is_unread)
            PUSH(arena, &names, pick->name);
    return names;
}

// "torch 2.16.0 to 2.11.0", for a run of stacks. A package that is the same in all is named once.
static const char *releases_text(Arena *arena, const Picks *newest, const Picks *oldest)
{
    Strings parts = {0};
    EACH (pick, newest) {
        const char *last = pick->version;
        EACH (other, oldest)
            last = str_equal(other->name, pick->name) ? other->version : last;
        bool is_one = str_equal(last, pick->version);
        PUSH(arena, &parts,
             str_format(arena, "%s %s%s%s", pick->name, pick->version, is_one ? "" : " to ",
                        is_one ? "" : last));
    }
    return parts.count ? str_join(arena, &parts, ", ") : "the newest releases";
}

// Neighbours that fail for one cause share a line, with the newest one's reason.
static void write_passed_over(Page *page, const Picking *picking)
{
    const SkippedRelease *items = picking->passed_over.items;
    size_t count = picking->passed_over.count;
    if (count)
        page_line(page, "# Passed over:");
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && str_equal(items[last + 1].cause, items[first].cause))
            last++;
        page_line(page, "#   %s: %s%s",
                  releases_text(page->arena, &items[first].releases, &items[last].releases),
                  items[first].reason, last > first ? ", and the others fail likewise" : "");
    }
}

void write_pick(Page *page, const Picking *picking)
{
    Strings lines = requirement_lines(page->arena, picking);
    EACH (line, &lines)
        page_line(page, "%s", *line);
    if (picking->is_interrupted)
        page_line(page,
                  "# The search was interrupted. What it downloaded is kept for the next one.");
    else if (!picking->picks.count)
        write_no_pick(page, picking);
    if (picking->verdict == VERDICT_JIT)
        page_line(page, "# The driver must compile some of its PTX at first use.");
    EACH (pick, &picking->picks)
        if (pick->held_for)
            page_line(page, "# %s is held back: %s", pick->name, pick->held_for);
    Strings unread = unread_names(page->arena, picking);
    if (unread.count)
        page_line(page,
                  "# Not read, so not proven to run: %s. Check the environment after the install.",
                  str_join(page->arena, &unread, ", "));
    write_passed_over(page, picking);
    page_line(page, "# For %s:", picking->platform);
    EACH (note, &picking->notes)
        page_line(page, "#   %s", *note);
}

static void put_picks(Json list, const Picks *picks)
{
    EACH (pick, picks) {
        Json item = put_object(list, NULL);
        put_string(item, "name", pick->name);
        put_string(item, "version", pick->version);
        put_bool(item, "requested", pick->is_requested);
        put_strings(item, "extras", &pick->extras);
    }
}

void put_pick(Json document, const Picking *picking)
{
    put_picks(put_list(document, "picks"), &picking->picks);
    Strings lines = requirement_lines(document.arena, picking),
            unread = unread_names(document.arena, picking);
    put_strings(document, "requirements", &lines);
    put_strings(document, "unread", &unread);
    put_bool(document, "interrupted", picking->is_interrupted);
    put_bool(document, "needs_jit", picking->verdict == VERDICT_JIT);
    Json list = put_list(document, "passed_over");
    EACH (item, &picking->passed_over) {
        Json object = put_object(list, NULL);
        put_picks(put_list(object, "releases"), &item->releases);
        put_string(object, "verdict", verdict_name(item->verdict));
        put_string(object, "reason", item->reason);
    }
    put_string(document, "catalogue_date", picking->catalogue_date);
    put_strings(document, "notes", &picking->notes);
}
