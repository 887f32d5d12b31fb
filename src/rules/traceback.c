// Finds Python's exceptions in a log. Launchers put a prefix before each line, and pasting loses
// indentation, so lines are recognised by their content and not by their column.
#include <ctype.h>

#include "base/span.h"
#include "rules/blame.h"
#include "rules/phrases.h"

#define NAME_CHARACTERS LETTERS DIGITS "_."

enum { MAX_EXCEPTIONS = 256, MAX_FRAMES = 1024, MAX_MESSAGE_LINES = 40 };

typedef struct {
    Arena *arena;
    Exceptions exceptions;
    Exception next;      // the exception whose frames are being read
    size_t frame_column; // of the last `File "`; 0 for other forms
    bool follows_frame;
    Text message;         // of the last exception
    size_t message_lines; // 0 once it is complete
} Parser;

static const char *function_at(Arena *arena, const char *at)
{
    at += strspn(at, ",: ");
    if (!str_starts(at, "in "))
        return "";
    at += strlen("in ");
    return str_slice(arena, at, strspn(at, NAME_CHARACTERS "<>"));
}

// File "a.py", line 3, in f
static bool read_python_frame(Parser *parser, const char *line, Frame *frame)
{
    const char *start = strstr(line, "File \""),
               *end = start ? strstr(start + 6, "\", line ") : NULL;
    if (!end)
        return false;
    char *rest;
    frame->path = str_slice(parser->arena, start + 6, (size_t)(end - start - 6));
    frame->line = (unsigned)strtoul(end + strlen("\", line "), &rest, 10);
    frame->function = function_at(parser->arena, rest);
    parser->frame_column = (size_t)(start - line);
    return true;
}

// "File /a.py:3, in f(x)", "/a.py:3: in f" or "/a.py:3 in f"; and IPython's "File /a.py:3"
static bool read_other_frame(Parser *parser, const char *line, Frame *frame)
{
    const char *end = strstr(line, ".py:"), *start = end;
    if (!end || !isdigit((unsigned char)end[4]))
        return false;
    while (start > line && start[-1] != ' ')
        start--;
    char *rest;
    unsigned number = (unsigned)strtoul(end + 4, &rest, 10);
    const char *function = function_at(parser->arena, rest);
    if (!*function && (*rest || !str_starts(line, "File ")))
        return false;
    *frame = (Frame){str_slice(parser->arena, start, (size_t)(end + 3 - start)),
                     *function ? function : "<module>", number, ""};
    parser->frame_column = 0;
    return true;
}

static void add_frame(Parser *parser, Frame frame)
{
    Exception *next = &parser->next;
    if (str_equal(frame.function, "<definition>"))
        PUSH(parser->arena, &next->definitions, frame.path);
    else if (next->frames.count < MAX_FRAMES)
        PUSH(parser->arena, &next->frames, frame);
    else
        next->frames.items[MAX_FRAMES - 1] = frame;
    parser->follows_frame = true;
    parser->message_lines = 0;
}

static bool is_named_like_exception(Span name)
{
    return span_take_last(&name, "Error") || span_take_last(&name, "Exception");
}

// Where "pkg.SomeError: ..." starts in the line, or NULL. After a traceback's frames the name need
// not end in "Error", if it starts in the column where Python prints it.
static const char *find_exception(const Parser *parser, const char *line)
{
    bool has_frames = parser->next.frames.count;
    for (const char *at = line; *at; at += *at != '\0') {
        Span name = {at, strspn(at, NAME_CHARACTERS)};
        bool is_in_place = has_frames && (size_t)(at - line) + 2 == parser->frame_column;
        at += name.length;
        if (!name.length || !isalpha((unsigned char)name.chars[0]))
            continue;
        if (span_is(name, "raise") || span_is(name, "except") || span_is(name, "class"))
            return NULL;
        bool has_message = str_starts(at, ": ") || str_equal(at, ":");
        if (is_in_place && (has_message || !*at) && !span_is(name, "Traceback"))
            return name.chars;
        bool is_bare = span_is(name, "Error") || (span_is(name, "Exception") && !has_frames);
        if (has_message && !is_bare && is_named_like_exception(name))
            return name.chars;
    }
    return NULL;
}

static void add_exception(Parser *parser, const char *type, const char *line, const char *message)
{
    Exception *next = &parser->next;
    const char *dot = strrchr(type, '.');
    next->type = dot ? dot + 1 : type;
    next->line = line;
    parser->message = (Text){.arena = parser->arena};
    text_add(&parser->message, "%s", message);
    next->message = text_string(&parser->message);
    parser->message_lines = 1;
    Exceptions *all = &parser->exceptions;
    if (all->count == MAX_EXCEPTIONS) {
        all->count /= 2;
        memcpy(all->items, all->items + all->count, all->count * sizeof *all->items);
    }
    PUSH(parser->arena, all, *next);
    *next = (Exception){0};
}

static void continue_message(Parser *parser, const char *line)
{
    Exception *last = &parser->exceptions.items[parser->exceptions.count - 1];
    text_add(&parser->message, "\n%s", line);
    last->message = text_string(&parser->message);
    if (*line && str_ends(last->line, ":")) // NumPy's and CuPy's messages start on a later line
        last->line = str_format(parser->arena, "%s %s", last->line, line);
    parser->message_lines = (parser->message_lines + 1) % MAX_MESSAGE_LINES;
}

static bool read_marker(Parser *parser, const char *line)
{
    if (strstr(line, "Traceback (most recent call"))
        parser->next = (Exception){.link = parser->next.link};
    else if (strstr(line, "was the direct cause of the following"))
        parser->next.link = LINK_CAUSE;
    else if (strstr(line, "During handling of the above exception"))
        parser->next.link = LINK_CONTEXT;
    else
        return false;
    parser->message_lines = 0;
    return true;
}

static bool is_quoted_code(const Parser *parser, const char *line)
{
    size_t column = parser->frame_column;
    return parser->next.frames.count && column && strlen(line) > column &&
           str_starts(line + column, "  ") && line[column - 1] == ' ';
}

// Finds the import errors that C code and `python -m` print with no exception type.
static const char *find_bare_import_error(const char *line)
{
    const char *at = strcasestr(line, "No module named ");
    at = at ? at : strcasestr(line, "cannot import name ");
    return at && !strcasestr(line, "warn") ? at : NULL;
}

static void read_line(Parser *parser, const char *line)
{
    Arena *arena = parser->arena;
    Frame frame = {.code = ""};
    bool follows_frame = parser->follows_frame;
    parser->follows_frame = false;
    if (read_marker(parser, line))
        return;
    if (read_python_frame(parser, line, &frame) || read_other_frame(parser, line, &frame)) {
        add_frame(parser, frame);
        return;
    }
    const char *at = is_quoted_code(parser, line) ? NULL : find_exception(parser, line);
    if (at && (parser->next.frames.count || !strcasestr(line, "warning"))) {
        const char *type = str_slice(arena, at, strspn(at, NAME_CHARACTERS));
        const char *message = at + strlen(type);
        add_exception(parser, type, at, message + strspn(message, ": "));
    } else if (follows_frame && parser->next.frames.count) {
        parser->next.frames.items[parser->next.frames.count - 1].code = line;
    } else if (parser->message_lines) {
        continue_message(parser, line);
    } else if (!parser->next.frames.count && (at = find_bare_import_error(line))) {
        add_exception(parser, "ImportError", at, at);
    }
}

Exceptions read_exceptions(Arena *arena, const char *text)
{
    Parser parser = {arena};
    for (const char *line = text; *line; line += *line != '\0') {
        read_line(&parser, plain_line(arena, line));
        line += strcspn(line, "\r\n");
        line += str_starts(line, "\r\n");
    }
    return parser.exceptions;
}
