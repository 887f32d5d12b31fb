#include "report/page.h"

#include <ctype.h>
#include <string.h>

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
    page->lines++;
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

// The pieces are joined by spaces, or by line breaks where they would not fit.
static void write_pieces(Page *page, const Strings *pieces, size_t indent)
{
    EACH (piece, pieces) {
        size_t length = strlen(str_printable(page->arena, *piece));
        if (piece > pieces->items && page->column + 1 + length > PAGE_WIDTH) {
            page_end_line(page);
            page_add(page, STYLE_PLAIN, "%*s", (int)indent, "");
        } else if (piece > pieces->items) {
            page_add(page, STYLE_PLAIN, " ");
        }
        add_text(page, STYLE_PLAIN, *piece);
    }
    page_end_line(page);
}

void page_wrap(Page *page, const char *text, size_t indent)
{
    Strings words = {0};
    while (*text) { // further spaces stay with the next word, as they may be part of a name
        size_t length = strspn(text, " ");
        length += strcspn(text + length, " ");
        PUSH(page->arena, &words, str_slice(page->arena, text, length));
        text += length + (text[length] != '\0');
    }
    write_pieces(page, &words, indent);
}

void page_paragraph(Page *page, const char *text)
{
    page_wrap(page, text, page->column);
}

// Splits a text where it may be wrapped: after punctuation, or before a remark in parentheses, but
// not inside one. Nothing is split after a quote, which may start a shell word.
static Strings clauses_of(Arena *arena, const char *text)
{
    Strings clauses = {0};
    const char *start = text;
    bool in_remark = false;
    for (const char *at = text; *at; at++) {
        bool is_apostrophe = *at == '\'' && at > text && isalnum((unsigned char)at[-1]) &&
                             isalpha((unsigned char)at[1]);
        if (strchr("'\"\\", *at) && !is_apostrophe)
            break;
        in_remark = *at == '(' || (in_remark && *at != ')');
        if (*at == ' ' && at > start && !in_remark && (strchr(",;:", at[-1]) || at[1] == '(')) {
            PUSH(arena, &clauses, str_slice(arena, start, (size_t)(at - start)));
            start = at + 1;
        }
    }
    PUSH(arena, &clauses, start);
    return clauses;
}

// False if there is nothing more to write.
static bool start_field(Page *page, Field field)
{
    if (field.text && page->fields)
        PUSH(page->arena, page->fields, field);
    if (!field.text || page->fields)
        return false;
    page_add(page, STYLE_PLAIN, "  %s", field.label);
    page_tab(page, PAGE_FIELD_COLUMN);
    return true;
}

void page_wrapped_field(Page *page, const char *label, const char *text)
{
    if (start_field(page, (Field){label, text}))
        page_wrap(page, text, PAGE_FIELD_COLUMN);
}

void page_command_field(Page *page, const char *label, const char *text)
{
    if (!start_field(page, (Field){label, text, .is_command = true}))
        return;
    Strings clauses = clauses_of(page->arena, text);
    write_pieces(page, &clauses, PAGE_FIELD_COLUMN);
}

void page_field(Page *page, const char *label, const char *text)
{
    if (start_field(page, (Field){label, text}))
        page_line(page, "%s", text);
}

Style verdict_style(Verdict verdict)
{
    return verdict == VERDICT_RUNS      ? STYLE_GOOD
           : verdict <= VERDICT_UNKNOWN ? STYLE_DOUBT
                                        : STYLE_BAD;
}

void page_verdict(Page *page, Verdict verdict)
{
    page_add(page, verdict_style(verdict), "%s", verdict_name(verdict));
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

const char *clipped(Arena *arena, const char *raw, size_t width)
{
    const char *text = str_printable(arena, raw);
    if (strlen(text) <= width)
        return text;
    size_t half = (MAX(width, 5) - 3) / 2;
    const char *head_end = text + half, *tail = text + strlen(text) - half;
    while (continues_character(*head_end))
        head_end--;
    while (continues_character(*tail))
        tail++;
    return str_format(arena, "%.*s...%s", (int)(head_end - text), text, tail);
}

const char *join_within(Arena *arena, const Strings *strings, size_t width)
{
    size_t count = MIN(strings->count, width / 3);
    while (count > 1 && strlen(str_join_some(arena, strings, count)) > width)
        count--;
    return str_join_some(arena, strings, MAX(count, 1));
}

const char *first_words(Arena *arena, const char *raw, size_t width)
{
    const char *text = str_printable(arena, raw);
    const char *end = strlen(text) > width ? memrchr(text, ' ', width - strlen(" ..")) : NULL;
    return end ? str_format(arena, "%.*s ...", (int)(end - text), text)
               : clipped(arena, text, width);
}
