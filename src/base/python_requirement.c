// A line of Requires-Dist, or of a requirements file: PEP 508.
#include "base/python_packaging.h"
#include "base/span.h"

static const char *copy(Arena *arena, Span span)
{
    return str_slice(arena, span.chars, span.length);
}

// With the blanks around it. NULL if there is none.
static const char *take_name(Arena *arena, Span *text)
{
    span_take_all(text, BLANKS);
    Span name = span_take_all(text, LETTERS DIGITS "._-"), rest = name;
    span_take_all(text, BLANKS);
    bool is_name = span_take_one(&rest, LETTERS DIGITS) && !span_take_last(&rest, ".") &&
                   !span_take_last(&rest, "-");
    return is_name ? copy(arena, name) : NULL;
}

static bool take_extras(Arena *arena, Span *text, Strings *extras)
{
    span_take_all(text, BLANKS);
    if (span_take(text, "]"))
        return true;
    do {
        const char *extra = take_name(arena, text);
        if (!extra)
            return false;
        PUSH(arena, extras, python_name_normalise(arena, extra));
    } while (span_take(text, ","));
    return span_take(text, "]");
}

static bool take_specifiers(Arena *arena, Span *text, const char **specifiers)
{
    Span list = span_trim(span_take_until(text, ";"));
    if (span_take(&list, "(") && !span_take_last(&list, ")"))
        return false;
    const char *typed = copy(arena, list);
    Strings words = str_split(arena, typed, BLANKS);
    if (!python_specifiers_are_valid(typed))
        return false;
    *specifiers = str_join(arena, &words, "");
    return true;
}

bool python_requirement_parse(Arena *arena, const char *line, PythonRequirement *requirement)
{
    Span text = span_of(line);
    *requirement = (PythonRequirement){.name = take_name(arena, &text), .specifiers = ""};
    if (!requirement->name)
        return false;
    if (span_take(&text, "[") && !take_extras(arena, &text, &requirement->extras))
        return false;
    text = span_trim(text);
    if (span_take(&text, "@")) {
        text = span_trim(text);
        requirement->url = copy(arena, span_take_until(&text, BLANKS)); // it may hold a ";"
        text = span_trim(text);
        if (!*requirement->url)
            return false;
    } else if (!take_specifiers(arena, &text, &requirement->specifiers)) {
        return false;
    }
    if (!span_take(&text, ";"))
        return !text.length;
    requirement->marker = copy(arena, span_trim(text));
    return python_marker_is_valid(arena, requirement->marker);
}
