// The result of `check`, as one page that loads nothing and has no script.
#include "base/path.h"
#include "report/finding.h"
#include "report/grid.h"
#include "report/parts.h"
#include "report/places.h"
#include "report/report.h"

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'\">\n<style>\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#1f2328;background:#fff;max-width:76em;"
    "margin:1.5em auto;padding:0 1em}\n"
    "h1{font-size:1.5em}h2{font-size:1.15em;margin:1.4em 0 .5em}\n"
    "h3{font-size:.9em;margin:.3em 0;overflow-wrap:anywhere}\n"
    ".grid{overflow-x:auto}.grid table{border-spacing:3px;width:100%}\n"
    "th{font-weight:600}th small{display:block;font-weight:400;color:#59636e}\n"
    ".grid tbody th{text-align:left;overflow-wrap:anywhere;min-width:14em;font-size:.9em}\n"
    ".grid tbody th.part{font-weight:400;padding-left:1.5em}\n"
    ".grid td{padding:0;text-align:center}\n"
    ".grid a{display:block;padding:.5em;text-decoration:none}\n"
    ".v{border-radius:5px;padding:.1em .5em;font-weight:600}\n"
    ".runs{background:#d3f3dc;color:#0b5323}.jit{background:#dbeafe;color:#143f8c}\n"
    ".partial{background:#ffe2bd;color:#6e3700}.fails{background:#b3261e;color:#fff}\n"
    ".unknown{background:#fff3b0;color:#574500}.cpu-only{background:#e3e6ea;color:#30363d}\n"
    "summary{cursor:pointer;padding:.25em 0;overflow-wrap:anywhere}\n"
    "pre,.card{background:#f6f8fa;border-radius:5px;padding:.7em 1em;margin:.5em 0;"
    "overflow-wrap:anywhere}pre{font-size:13px;white-space:pre-wrap}\n"
    ".card{border-left:4px solid #c8d1da}.blocks{border-color:#b3261e}"
    ".advice{border-color:#d4a72c}div:target{outline:2px solid #143f8c}\n"
    ".card h3{font-size:1em;margin:0}h3 small,dt,.origin{font-weight:400;color:#59636e}\n"
    "dl{display:grid;grid-template-columns:6em 1fr;gap:.15em .8em;margin:.4em 0 0}dd{margin:0}\n"
    "code{font-size:13px;white-space:pre-wrap}dd code{background:#fff;padding:.15em .4em}\n"
    ".sizes{display:grid;grid-template-columns:repeat(auto-fill,minmax(21em,1fr));gap:1em 2em}\n"
    ".sizes table{width:100%;font-size:13px;white-space:nowrap}\n"
    ".sizes th{text-align:left;font-weight:400}.sizes td{text-align:right}\n"
    ".sizes td.bar{width:100%}.bar div{height:.9em;min-width:1px;background:#4a72b8}\n"
    ".bar .ptx{background:#a9bfe6}\n</style>\n";

void write_html_head(Page *page, Verdict colour, const char *answer, const char *rest)
{
    Arena *arena = page->arena;
    Text *html = &page->text;
    text_add(html,
             "%s<title>gpuvet: %s</title>\n<h1>gpuvet <span class=\"v %s\">%s</span> %s</h1>\n"
             "<p class=\"origin\">%s",
             head, answer, verdict_name(colour), answer, rest, page->origin);
    Strings words = {0};
    EACH (word, &page->command)
        PUSH(arena, &words, str_shell_word(arena, words.count ? *word : path_name(*word)));
    if (words.count)
        text_add(html, ": <code>%s</code>", markup_escaped(arena, str_join(arena, &words, " ")));
    text_add(html, "</p>\n");
}

static void write_row(Text *html, const Grid *grid, const GridRow *row,
                      const Judgements *judgements)
{
    enum { LABEL_WIDTH = 60 };
    text_add(html, "<tr><th scope=\"row\"%s>%s%s</th>", row->package ? " class=\"part\"" : "",
             markup_escaped(html->arena, row_label(html->arena, row, LABEL_WIDTH)),
             row->is_uncounted ? UNCOUNTED_MARK : "");
    for (size_t column = 0; column < grid->columns.count; column++) {
        const char *name = row->cells[column].name;
        text_add(html, "<td>");
        if (*name)
            text_add(html, "<a class=\"v %s\" href=\"#r%td\">%s</a>", name,
                     row->results[column] - judgements->items, name);
        text_add(html, "</td>");
    }
    text_add(html, "</tr>\n");
}

static void write_packages_that_run(Text *html, const Grid *grid, const GridRow *row)
{
    Arena *arena = html->arena;
    text_add(html,
             "<tr><th class=\"part\" colspan=\"%zu\"><details><summary>%s</summary>%s</details>"
             "</th></tr>\n",
             grid->columns.count + 1, run_everywhere(arena, row->alike.count, "package"),
             markup_escaped(arena, str_join(arena, &row->alike, ", ")));
}

static void write_column_heading(Text *html, const GridColumn *column)
{
    Arena *arena = html->arena;
    const Judgement *place = &column->place;
    const char *group = group_name(arena, place);
    text_add(html, "<th scope=\"col\">%s", markup_escaped(arena, short_gpu_name(arena, place)));
    if (place->gpu.name && place->gpu.arch)
        text_add(html, "<small>%s</small>", gpu_arch_name(arena, &place->gpu));
    if (place->driver.cuda.count)
        text_add(html, "<small>driver %s</small>", column_driver(arena, column));
    if (group)
        text_add(html, "<small>on %s</small>", markup_escaped(arena, group));
    text_add(html, "</th>");
}

static void write_grid(Text *html, const Grid *grid, const Judgements *judgements)
{
    Arena *arena = html->arena;
    text_add(html, "<div class=\"grid\"><table>\n<thead><tr><td></td>");
    EACH (column, &grid->columns)
        write_column_heading(html, column);
    text_add(html, "</tr></thead>\n<tbody>\n");
    EACH (row, &grid->rows) {
        if (row->worst == VERDICT_RUNS && row->alike.count > 1)
            write_packages_that_run(html, grid, row);
        else
            write_row(html, grid, row, judgements);
    }
    if (grid->has_nvidia_gpu) {
        text_add(html, "<tr><th scope=\"row\">Lowest driver</th>");
        EACH (column, &grid->columns)
            text_add(html, "<td>%s</td>", column_lowest_driver(arena, column));
        text_add(html, "</tr>\n");
    }
    text_add(html, "</tbody></table></div>\n");
}

// A page's text without the empty line that it begins with.
static void write_block(Text *html, const Page *page)
{
    const char *text = text_string(&page->text);
    if (page->lines)
        text_add(html, "<pre>%s</pre>\n",
                 markup_escaped_lines(html->arena, text + (*text == '\n')));
}

void write_html_fields(Text *html, const Fields *fields)
{
    text_add(html, "<dl>\n");
    EACH (field, fields)
        text_add(html,
                 field->is_command ? "<dt>%s</dt><dd><code>%s</code></dd>\n"
                                   : "<dt>%s</dt><dd>%s</dd>\n",
                 markup_escaped(html->arena, field->label),
                 markup_escaped(html->arena, field->text));
    text_add(html, "</dl>");
}

// The first field is a finding's heading.
static void write_card(Text *html, const char *style, const Fields *fields)
{
    if (!fields->count)
        return;
    text_add(html, "<div class=\"card %s\"><h3><small>%s</small> %s</h3>", style,
             markup_escaped(html->arena, fields->items[0].label),
             markup_escaped(html->arena, fields->items[0].text));
    write_html_fields(html, &(Fields){fields->items + 1, fields->count - 1});
    text_add(html, "</div>\n");
}

static void write_causes(Text *html, const CheckReport *report)
{
    Arena *arena = html->arena;
    Causes causes = causes_of(arena, report, false);
    Spread spread = spread_of(arena, &report->judgements);
    EACH (cause, &causes) {
        if ((*cause)->urgency == URGENCY_NONE)
            break;
        Page page = page_of_fields(arena);
        write_cause(&page, *cause, spread, DETAIL_USUAL);
        text_add(html, "%s", cause == causes.items ? "<h2>Causes</h2>\n" : "");
        write_card(html, (*cause)->urgency == URGENCY_BLOCKS ? "blocks" : "advice", page.fields);
    }
    Page waivers = blank_page(arena);
    write_unused_waivers(&waivers, &report->unused_waivers);
    write_block(html, &waivers);
}

static void write_result(Text *html, const Judgement *result)
{
    Arena *arena = html->arena;
    const char *lowest = driver_version_text(arena, result->min_driver.version);
    if (!result->findings.count)
        text_add(html, "<p>Nothing was found that stops it.</p>\n");
    if (lowest)
        text_add(html, "<p>Lowest driver: %s (%s)</p>\n", lowest,
                 markup_escaped(arena, floor_cause(arena, &result->min_driver)));
    EACH (finding, &result->findings) {
        Page page = page_of_fields(arena);
        write_finding(&page, finding, NULL);
        write_card(html, "", page.fields);
    }
}

// A browser opens a <details> when a link leads into it.
static void write_results(Text *html, const Grid *grid, const Judgements *judgements)
{
    Arena *arena = html->arena;
    Verdict worst = worst_verdict(judgements);
    text_add(html, "<h2>Every finding of each result</h2>\n");
    for (int verdict = (int)worst; verdict >= VERDICT_RUNS; verdict--) {
        for (size_t i = 0; i < judgements->count; i++) {
            const Judgement *result = &judgements->items[i];
            if ((int)result->verdict != verdict)
                continue;
            const char *name = verdict_name(result->verdict);
            size_t column = grid_column(arena, grid, result);
            text_add(html,
                     "<details><summary><span class=\"v %s\">%s</span> %s on %s, %s</summary>"
                     "<div id=\"r%zu\">",
                     name, name, markup_escaped(arena, result->inventory->input),
                     markup_escaped(arena, grid->columns.items[column].gpu),
                     markup_escaped(arena, grid->columns.items[column].detail), i);
            write_result(html, result);
            text_add(html, "</div></details>\n");
        }
    }
}

static void write_bars(Text *html, const GridRow *row)
{
    Arena *arena = html->arena;
    TargetSizes sizes = inventory_code_sizes(arena, row->inventory);
    uint64_t largest = 1;
    EACH (size, &sizes)
        largest = MAX(largest, size->bytes);
    text_add(html, "<div><h3>%s</h3>%s<table>\n", markup_escaped(arena, row->label),
             sizes.count ? "" : "No device code.");
    EACH (size, &sizes)
        text_add(html,
                 "<tr><th scope=\"row\">%s</th><td class=\"bar\"><div%s style=\"width:%u%%\"></div>"
                 "</td><td>%s</td></tr>\n",
                 target_name(arena, size->target),
                 size->target.kind == CODE_PTX || size->target.kind == CODE_SPIRV ? " class=\"ptx\""
                                                                                  : "",
                 (unsigned)(size->bytes * 100 / largest), size_text(arena, size->bytes));
    text_add(html, "</table></div>\n");
}

void write_check_html(Page *page, const CheckReport *report)
{
    Arena *arena = page->arena;
    Text *html = &page->text;
    const Judgements *judgements = &report->judgements;
    Grid grid = grid_of(arena, judgements, report->is_verbose);
    Verdict worst = worst_verdict(judgements);
    if (report->failure)
        write_html_head(page, VERDICT_FAILS, "failed", markup_escaped(arena, report->failure));
    else
        write_html_head(page, worst, verdict_name(worst), share_of_checks(arena, judgements));
    write_grid(html, &grid, judgements);
    write_causes(html, report);
    Page notes = blank_page(arena);
    write_lock_notes(&notes, judgements);
    if (notes.lines)
        text_add(html, "<p>%s</p>\n", markup_escaped_lines(arena, text_string(&notes.text)));
    write_results(html, &grid, judgements);
    text_add(html, "<h2>Code size of each target</h2>\n<div class=\"sizes\">\n");
    Page needs = blank_page(arena);
    EACH (row, &grid.rows) {
        if (row->package)
            continue;
        write_bars(html, row);
        write_requirements(&needs, row->inventory);
    }
    text_add(html, "</div>\n%s", needs.lines ? "<h2>Requirements</h2>\n" : "");
    write_block(html, &needs);
    text_add(html, "</html>\n");
}
