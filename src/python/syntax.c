// Finds the statements that some releases of Python 3 refuse, by the start of each line.
#include "python/parser.h"

static bool may_be_refused(const char *text)
{
    switch (text[0]) {
    case 'a':
    case 'c':
    case 'd':
        return (str_starts(text, "def") || str_starts(text, "class") ||
                str_starts(text, "async")) &&
               text[strcspn(text, "[(:\n")] != '(';
    case 'e':
        return str_starts(text, "except");
    case 'm':
        return str_starts(text, "match");
    case 'p':
        return str_starts(text, "print");
    case 't':
        return str_starts(text, "type");
    default:
        return false;
    }
}

static ImportCases refusing_cases(Parser *parser, size_t line)
{
    Tokens start = tokenize_line(parser->scratch, &parser->source.lines.items[line], 4);
    const Token *first = start.begin + token_is(start.begin, "async");
    if (start.end - first < 2)
        return 0;
    if (token_is(first, "print")) // Python 2's statement
        return first[1].kind == TOKEN_STRING || token_is_name(first + 1) ? ALL_CASES : 0;
    if (token_is(first, "match"))
        return end_of_body(parser, line) > line + 1 ? cases_before(10) : 0;
    if (token_is(first, "except"))
        return token_is_sign(first + 1, '*') ? cases_before(11) : 0;
    if (start.end - first < 3 || !token_is_name(first + 1))
        return 0;
    bool is_generic =
        (token_is(first, "def") || token_is(first, "class")) && token_is_sign(first + 2, '[');
    return is_generic || token_is(first, "type") ? cases_before(12) : 0;
}

void write_syntax_errors(Parser *parser)
{
    StepWriter writer = parser->blank;
    ImportCases refused = 0;
    for (size_t i = 0; i < parser->source.lines.count; i++) {
        const Line *line = &parser->source.lines.items[i];
        ImportCases cases = may_be_refused(line->text) ? refusing_cases(parser, i) : 0;
        writer.place.line = line->number;
        if (cases & ~refused)
            write_failure(&writer, "SyntaxError", cases);
        refused |= cases;
    }
}
