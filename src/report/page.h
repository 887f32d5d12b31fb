// Text for a terminal. Everything added is made printable, so a name from an inspected file
// can neither move the cursor nor break a line.
#pragma once

#include "model/finding.h"

typedef struct {
    const char *label, *text;
    bool is_command;
} Field;

typedef VEC(Field) Fields;

typedef struct {
    Arena *arena;
    Text text;
    bool colour;
    size_t column, lines;
    Fields *fields;     // if set, fields are collected here instead of being written
    const char *origin; // when and by what the report was made, for formats that are kept
    Strings command;    // the command line that asked for the report; may be empty
} Page;

static inline Page blank_page(Arena *arena)
{
    return (Page){.arena = arena, .text.arena = arena};
}

static inline Page page_of_fields(Arena *arena)
{
    return (Page){.arena = arena, .text.arena = arena, .fields = NEW(arena, Fields)};
}

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_GOOD, STYLE_DOUBT, STYLE_BAD } Style;

void page_add(Page *page, Style style, const char *format, ...) PRINTF_LIKE(3, 4);
void page_end_line(Page *page);
void page_line(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
// Spaces up to `column`, or two if it has been passed.
void page_tab(Page *page, size_t column);
// Wraps at spaces, and indents later lines. Ends the line.
void page_wrap(Page *page, const char *text, size_t indent);
// The same, with later lines indented to where the first began.
void page_paragraph(Page *page, const char *text);
// "  label    text", on one line so that it can be pasted. Nothing if `text` is NULL.
void page_field(Page *page, const char *label, const char *text);
// The same, wrapped at spaces.
void page_wrapped_field(Page *page, const char *label, const char *text);
// The same, wrapped only between clauses, so that a command in it stays on one line.
void page_command_field(Page *page, const char *label, const char *text);
Style verdict_style(Verdict verdict);
void page_verdict(Page *page, Verdict verdict);

// Printable, and with "..." for its middle if it is wider than `width`.
const char *clipped(Arena *arena, const char *raw, size_t width);
// Printable, and with "..." for the words at its end that do not fit in `width`.
const char *first_words(Arena *arena, const char *raw, size_t width);
// "a, b and 7 more", with as many as fit in `width`, and at least one.
const char *join_within(Arena *arena, const Strings *strings, size_t width);

enum { PAGE_WIDTH = 100, PAGE_FIELD_COLUMN = 11 };
