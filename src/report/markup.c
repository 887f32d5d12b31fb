// Text for HTML and XML, in an element or in an attribute within double quotes.
#include <string.h>

#include "report/parts.h"

const char *markup_escaped_lines(Arena *arena, const char *lines)
{
    Text text = {.arena = arena};
    for (const char *at = lines; *at; at++) {
        size_t plain = strcspn(at, "<>&\"\xEF");
        text_add_bytes(&text, at, plain);
        at += plain;
        if (!*at)
            break;
        if (str_starts(at, "\xEF\xBF\xBE") || str_starts(at, "\xEF\xBF\xBF")) { // XML forbids them
            text_add(&text, "\\xef\\xbf\\x%02x", (unsigned char)at[2]);
            at += 2;
        } else if (*at == '\xEF') {
            text_add_bytes(&text, at, 1);
        } else {
            text_add(&text, "&#%d;", *at);
        }
    }
    return text_string(&text);
}

const char *markup_escaped(Arena *arena, const char *raw)
{
    return markup_escaped_lines(arena, str_printable(arena, raw));
}
