// Patterns for the lines that programs print, so that each new form is a row and not a parser.
#include <stdbool.h>
#include <string.h>

#include "paste/paste.h"

enum { MAX_RUN = 256 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
}

static bool is_in_class(char class, const char *at)
{
    switch (class) {
    case ' ':
        return *at == ' ';
    case '~':
        return *at == ' ' || *at == '\t';
    case '#':
        return is_digit(*at);
    case '@':
        return is_digit(*at) || *at == 'Z' || (*at && strchr(".,:+-", *at) && is_digit(at[1]));
    default:
        return is_digit(*at) || (lower(*at) >= 'a' && lower(*at) <= 'z') || *at == '.' ||
               *at == '-' || *at == '_';
    }
}

static const char *match_run(char class, const char *text)
{
    size_t length = 0;
    while (length < MAX_RUN && is_in_class(class, text + length))
        length++;
    return length || class == '~' || class == '@' ? text + length : NULL;
}

// Up to the pattern's end or its next `*`, where it leaves `*pattern` if that much matches.
static const char *match_piece(const char **pattern, const char *text, Capture *capture)
{
    const char *at = *pattern;
    for (; text && *at && *at != '*'; at++) {
        switch (*at) {
        case '{':
            capture->start = text;
            break;
        case '}':
            capture->length = (size_t)(text - capture->start);
            break;
        case '$':
            text = match_run('~', text);
            text = !*text || *text == '\n' ? text : NULL;
            break;
        case ' ':
        case '~':
        case '#':
        case '%':
        case '@':
            text = match_run(*at, text);
            break;
        default:
            at += *at == '\\';
            text = lower(*text) == lower(*at) ? text + 1 : NULL;
        }
    }
    *pattern = text ? at : *pattern;
    return text;
}

static const char *match_after_gap(const char **pattern, const char *text, Capture *capture)
{
    for (size_t gap = 0; gap <= MAX_RUN; gap++) {
        const char *end = match_piece(pattern, text + gap, capture);
        if (end || !text[gap] || text[gap] == '\n')
            return end;
    }
    return NULL;
}

const char *pattern_match(const char *pattern, const char *text, Capture *capture)
{
    Capture unwanted = {text, 0};
    capture = capture ? capture : &unwanted;
    text = match_piece(&pattern, text, capture);
    while (text && *pattern) {
        pattern++;
        text = match_after_gap(&pattern, text, capture);
    }
    return text;
}
