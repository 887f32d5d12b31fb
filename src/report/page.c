#include "report/page.h"

#include <string.h>

enum { WRAP_COLUMN = 100 };

static void add_text(Page *page, Style style, const char *text)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_GOOD] = "1;32", [STYLE_DOUBT] = "1;33", [STYLE_BAD] = "1;31"};
    text = str_printable(page->arena, text);
    if (page->colour && style != STYLE_PLAIN)
        text_add(&page->text, "\033[%sm%s\033[0m", codes[style], text);
    else
        text_add_bytes(&page->text, text, strlen(text));
    page->column += strlen(text);
}

PRINTF_LIKE(3, 0)
static void add_formatted(Page *page, Style style, const char *format, va_list arguments)
{
    Text text = {.arena = page->arena};
    text_add_list(&text, format, arguments);
    add_text(page, style, text_string(&text));
}

void page_add(Page *page, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(page, style, format, arguments);
    va_end(arguments);
}

void page_end_line(Page *page)
{
    text_add_bytes(&page->text, "\n", 1);
    page->column = 0;
}

void page_line(Page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(page, STYLE_PLAIN, format, arguments);
    va_end(arguments);
    page_end_line(page);
}

void page_tab(Page *page, size_t column)
{
    page_add(page, STYLE_PLAIN, "%*s", page->column < column ? (int)(column - page->column) : 2,
             "");
}

void page_paragraph(Page *page, const char *text)
{
    size_t indent = page->column;
    Strings words = str_split(page->arena, text, " ");
    EACH (word, &words) {
        if (page->column > indent && page->column + 1 + strlen(*word) > WRAP_COLUMN) {
            page_end_line(page);
            page_add(page, STYLE_PLAIN, "%*s", (int)indent, "");
        }
        page_add(page, STYLE_PLAIN, "%s%s", page->column > indent ? " " : "", *word);
    }
    page_end_line(page);
}

void page_field(Page *page, const char *label, const char *text)
{
    if (!text)
        return;
    page_add(page, STYLE_PLAIN, "  %s", label);
    page_tab(page, PAGE_FIELD_COLUMN);
    page_line(page, "%s", text);
}

void page_verdict(Page *page, Verdict verdict)
{
    Style style = verdict == VERDICT_RUNS      ? STYLE_GOOD
                  : verdict <= VERDICT_UNKNOWN ? STYLE_DOUBT
                                               : STYLE_BAD;
    page_add(page, style, "%s", verdict_name(verdict));
}
