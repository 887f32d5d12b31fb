#include "python/tokens.h"

// The limits are Python's own.
enum { MAX_BRACKETS = 200, MAX_STRING_NESTING = 150, MAX_BLOCK_DEPTH = 100, TAB_WIDTH = 8 };
enum { MAX_LINES = 1 << 18 }; // the largest real module has 16,000

typedef struct {
    const char *at;
    uint32_t line_number;
} Tokenizer;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

// Every byte of a character beyond ASCII is taken for a letter.
const bool name_bytes[UINT8_MAX + 1] = {
    ['0' ... '9'] = true, ['A' ... 'Z'] = true,   ['a' ... 'z'] = true,
    ['_'] = true,         [0x80 ... 0xFF] = true,
};

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

// Steps over "\n", "\r\n" or "\r", if that is next.
static bool take_line_end(Tokenizer *tokenizer)
{
    const char *at = tokenizer->at;
    if (*at != '\n' && *at != '\r')
        return false;
    tokenizer->at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    tokenizer->line_number++;
    return true;
}

typedef struct {
    char quote;
    bool is_triple, is_formatted, is_raw;
    int nesting;
} StringStyle;

static bool skip_string(Tokenizer *tokenizer, const char *prefix, int nesting);
static bool skip_field(Tokenizer *tokenizer, StringStyle style);

static bool is_string_prefix(const char *start, const char *end)
{
    return is_quote(*end) && end - start <= 2 && start + strspn(start, "rRbBuUfFtT") == end;
}

// After the colon of a field, quotes and # are plain text, and fields may nest.
static bool skip_format(Tokenizer *tokenizer, StringStyle style)
{
    while (*tokenizer->at) {
        if (take_line_end(tokenizer))
            continue;
        char c = *tokenizer->at++;
        if (c == '}')
            return true;
        if (c == '{' && !skip_field(tokenizer, style))
            return false;
    }
    return false;
}

// Starts just inside a brace of an f-string. From Python 3.12 a field may hold any string or
// comment.
static bool skip_field(Tokenizer *tokenizer, StringStyle style)
{
    if (++style.nesting > MAX_STRING_NESTING)
        return false;
    for (int brackets = 0; *tokenizer->at;) {
        const char *start = tokenizer->at;
        while (is_name_byte(*tokenizer->at))
            tokenizer->at++;
        if (is_quote(*tokenizer->at)) {
            bool has_prefix = is_string_prefix(start, tokenizer->at);
            if (!skip_string(tokenizer, has_prefix ? start : tokenizer->at, style.nesting))
                return false;
        } else if (tokenizer->at == start && !take_line_end(tokenizer)) {
            char c = *tokenizer->at++;
            if (!brackets && (c == '}' || c == ':'))
                return c == '}' || skip_format(tokenizer, style);
            brackets += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
            tokenizer->at += c == '#' ? strcspn(tokenizer->at, "\r\n") : 0;
        }
    }
    return false;
}

// Starts just after the backslash.
static void skip_escape(Tokenizer *tokenizer, StringStyle style)
{
    const char *at = tokenizer->at;
    if (style.is_formatted && !style.is_raw && at[0] == 'N' && at[1] == '{')
        tokenizer->at += strcspn(at, "}\"'\n");
    else if (!take_line_end(tokenizer) && *at && !(style.is_formatted && *at == '{'))
        tokenizer->at++;
}

static bool skip_string_body(Tokenizer *tokenizer, StringStyle style)
{
    const char stops[] = {style.quote, '\\', '\n', '\r', style.is_formatted ? '{' : '\0', '\0'};
    for (;;) {
        tokenizer->at += strcspn(tokenizer->at, stops);
        if (!*tokenizer->at)
            return false;
        if (take_line_end(tokenizer)) {
            if (!style.is_triple)
                return false;
            continue;
        }
        const char *at = tokenizer->at++;
        if (*at == '\\') {
            skip_escape(tokenizer, style);
        } else if (*at == '{') {
            if (at[1] == '{')
                tokenizer->at++;
            else if (!skip_field(tokenizer, style))
                return false;
        } else if (!style.is_triple || (at[1] == *at && at[2] == *at)) {
            tokenizer->at += style.is_triple ? 2 : 0;
            return true;
        }
    }
}

// Starts at the string's first quote.
static bool skip_string(Tokenizer *tokenizer, const char *prefix, int nesting)
{
    const char *at = tokenizer->at;
    StringStyle style = {*at, at[1] == *at && at[2] == *at, .nesting = nesting};
    for (; prefix < at; prefix++) {
        style.is_formatted |= (*prefix | 0x20) == 'f' || (*prefix | 0x20) == 't';
        style.is_raw |= (*prefix | 0x20) == 'r';
    }
    tokenizer->at += style.is_triple ? 3 : 1;
    return skip_string_body(tokenizer, style);
}

static uint32_t take_indent(Tokenizer *tokenizer)
{
    uint32_t indent = 0;
    for (;; tokenizer->at++) {
        if (*tokenizer->at == ' ')
            indent++;
        else if (*tokenizer->at == '\t')
            indent += TAB_WIDTH - indent % TAB_WIDTH;
        else if (*tokenizer->at == '\f')
            indent = 0;
        else
            return indent;
    }
}

// Steps over the spaces, comments and line ends inside a logical line.
static inline void skip_blanks(Tokenizer *tokenizer, const char *end)
{
    while (tokenizer->at < end) {
        char c = *tokenizer->at;
        if (c == '#')
            tokenizer->at += strcspn(tokenizer->at, "\r\n");
        else if ((unsigned char)c <= ' ' || c == '\\')
            tokenizer->at++;
        else
            return;
    }
}

// For each byte, how it changes the depth of brackets, or STOP if it needs more handling than that.
// Bytes that Python refuses outside a string are STOP too.
enum { STOP = 2 };
// clang-format off
static const int16_t byte_roles[UINT8_MAX + 1] = {
    STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, 0,    STOP, STOP, 0,    STOP, STOP, STOP,
    STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP, STOP,
    ['"'] = STOP, ['\''] = STOP, ['#'] = STOP, ['\\'] = STOP,
    ['$'] = STOP, ['?'] = STOP, ['`'] = STOP, [0x7F] = STOP,
    ['('] = 1, ['['] = 1, ['{'] = 1, [')'] = -1, [']'] = -1, ['}'] = -1,
};
// clang-format on

// False if a bracket closes that is not open, or there are too many.
static bool skip_plain_code(Tokenizer *tokenizer, uint32_t *depth)
{
    const char *at = tokenizer->at;
    uint32_t now = *depth, deepest = 0;
#pragma GCC unroll 8
    for (int role; (role = byte_roles[(unsigned char)*at]) != STOP; at++) {
        now += (uint32_t)role;
        deepest = MAX(deepest, now);
    }
    tokenizer->at = at;
    *depth = now;
    return deepest <= MAX_BRACKETS;
}

// Where the string begins whose first quote is here. The code before it began at `code`.
static const char *string_start(const char *code, const char *quote)
{
    const char *start = quote;
    while (start > code && is_name_byte(start[-1]))
        start--;
    return start < quote && is_string_prefix(start, quote) ? start : quote;
}

static bool skip_logical_line(Tokenizer *tokenizer)
{
    for (uint32_t depth = 0;;) {
        const char *code = tokenizer->at;
        if (!skip_plain_code(tokenizer, &depth))
            return false;
        char c = *tokenizer->at;
        if (take_line_end(tokenizer)) {
            if (!depth)
                return true;
        } else if (is_quote(c)) {
            if (!skip_string(tokenizer, string_start(code, tokenizer->at), 0))
                return false;
        } else if (c == '#') {
            tokenizer->at += strcspn(tokenizer->at, "\r\n");
        } else if (c == '\\') {
            tokenizer->at++;
            if (!take_line_end(tokenizer))
                return false;
        } else {
            return !c && !depth;
        }
    }
}

// The indents of a line and of the lines that it is under.
typedef struct {
    uint32_t items[MAX_BLOCK_DEPTH + 1];
    size_t count;
} Indents;

// False if the line is nested too deeply.
static bool enter_line(Indents *indents, uint32_t indent)
{
    while (indents->count && indents->items[indents->count - 1] >= indent)
        indents->count--;
    if (indents->count == COUNT(indents->items))
        return false;
    indents->items[indents->count++] = indent;
    return true;
}

// False at a syntax error. A blank line gets a length of 0.
static bool take_line(Tokenizer *tokenizer, Indents *indents, Line *line)
{
    uint32_t indent = take_indent(tokenizer);
    Tokenizer first = *tokenizer;
    if (!skip_logical_line(tokenizer))
        return false;
    skip_blanks(&first, tokenizer->at);
    *line = (Line){first.at, (uint32_t)(tokenizer->at - first.at), indent, first.line_number};
    return !line->length || enter_line(indents, indent);
}

SplitSource split_python(Arena *arena, const char *source, size_t size)
{
    enum { USUAL_BYTES_PER_LINE = 48 };
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    Tokenizer tokenizer = {source, 1};
    Indents indents = {0};
    SplitSource result = {.lines.capacity = MIN(size / USUAL_BYTES_PER_LINE + 1, MAX_LINES)};
    result.lines.items = arena_buffer(arena, result.lines.capacity * sizeof(Line));
    if (strncmp(source, byte_order_mark, strlen(byte_order_mark)) == 0)
        tokenizer.at += strlen(byte_order_mark);
    for (Line line; *tokenizer.at && !result.is_broken;) {
        result.is_broken =
            result.lines.count == MAX_LINES || !take_line(&tokenizer, &indents, &line);
        if (!result.is_broken && line.length)
            PUSH(arena, &result.lines, line);
    }
    result.is_broken |= tokenizer.at != source + size; // a NUL, which Python refuses too
    return result;
}

// Only "=" and ":" must be told from the operators that hold them; the rest may come in pieces.
static void skip_operator(Tokenizer *tokenizer, uint32_t *depth)
{
    char c = *tokenizer->at++;
    int change = byte_roles[(unsigned char)c];
    *depth += (uint32_t)change;
    tokenizer->at += !change && *tokenizer->at == '=' && c != ',' && c != ';' && c != '.';
}

static Token take_token(Tokenizer *tokenizer, uint32_t *depth)
{
    const char *start = tokenizer->at, *at = start;
    uint32_t depth_before = *depth;
    TokenKind kind = is_digit(*at) ? TOKEN_NUMBER : TOKEN_NAME;
    while (is_name_byte(*at) || (kind == TOKEN_NUMBER && *at == '.'))
        at++;
    if (is_quote(*at)) // it must be the same string that the line was split by
        at = string_start(start, at);
    tokenizer->at = at;
    if (at == start && (is_quote(*at) || is_name_byte(*at))) {
        kind = TOKEN_STRING;
        while (!is_quote(*tokenizer->at))
            tokenizer->at++;
        skip_string(tokenizer, start, 0);
    } else if (at == start) {
        kind = TOKEN_OPERATOR;
        skip_operator(tokenizer, depth);
    }
    return (Token){start, (uint32_t)(tokenizer->at - start), (uint8_t)kind,
                   (uint8_t)MIN(depth_before, *depth)};
}

Tokens tokenize_line(Arena *arena, const Line *line, size_t most)
{
    enum { USUAL_BYTES_PER_TOKEN = 4, MOST_AT_FIRST = 64 };
    VEC(Token)
    tokens = {.capacity = MIN(line->length / USUAL_BYTES_PER_TOKEN + 2, MIN(most, MOST_AT_FIRST))};
    tokens.items = arena_buffer(arena, tokens.capacity * sizeof(Token));
    Tokenizer tokenizer = {line->text};
    const char *end = line->text + line->length;
    for (uint32_t depth = 0; tokenizer.at < end && tokens.count < most;
         skip_blanks(&tokenizer, end))
        PUSH(arena, &tokens, take_token(&tokenizer, &depth));
    return (Tokens){tokens.items, tokens.items + tokens.count};
}
