#include "python/expression.h"

#include <ctype.h>

enum { MAX_WORDS = 96, MAX_LITERAL_BYTES = 256, MAX_CALL_TOKENS = 1024, MAX_CALLS = 64 };

static bool is_keyword(const Token *token)
{
    switch (token->length) { // for speed, as this runs for every name
    case 2:
        return token_is(token, "or") || token_is(token, "if") || token_is(token, "in") ||
               token_is(token, "is") || token_is(token, "as");
    case 3:
        return token_is(token, "and") || token_is(token, "not") || token_is(token, "for");
    case 4:
        return token_is(token, "else") || token_is(token, "None") || token_is(token, "True");
    case 5:
        return token_is(token, "await") || token_is(token, "False") || token_is(token, "yield");
    default:
        return token_is(token, "lambda") || token_is(token, "import");
    }
}

bool token_is_name(const Token *token)
{
    return token->kind == TOKEN_NAME && !is_keyword(token);
}

const char *take_dotted_name(Arena *arena, Tokens *tokens)
{
    const Token *end = tokens->begin;
    size_t length = 0;
    for (bool after_name = false; end < tokens->end; end++) {
        bool continues = end->kind == TOKEN_NAME && !after_name && !token_is(end, "import");
        if (!continues && !token_is_sign(end, '.'))
            break;
        after_name = continues;
        length += end->length;
    }
    char *name = arena_chars(arena, length + 1), *at = name;
    for (; tokens->begin < end; tokens->begin++)
        at = mempcpy(at, tokens->begin->text, tokens->begin->length);
    *at = '\0';
    return name;
}

// `words` has room for MAX_WORDS.
static void add_word(Strings *words, const char *word)
{
    if (words->count < MAX_WORDS && !strings_contain(words, word))
        words->items[words->count++] = word;
}

// The names in the field of an f-string that begins at `at`. Returns where the field ends.
static const char *take_field(Arena *arena, const char *at, const char *end, Strings *names)
{
    while (at < end && *at != '}') {
        const char *start = at;
        while (at < end && (isalnum((unsigned char)*at) || *at == '_' || *at == '.'))
            at++;
        if (at > start && names)
            add_word(names, str_slice(arena, start, (size_t)(at - start)));
        at += at == start;
    }
    return at;
}

// Fields, "{}" and "%s" become *. Text with spaces or escapes is a message, and is left out.
static void add_literal(Arena *arena, Tokens tokens, const Token *token, Strings *words)
{
    size_t prefix = strcspn(token->text, "\"'");
    if (token->length > MAX_LITERAL_BYTES)
        return;
    const char *at = token->text + prefix + 1, *end = token->text + token->length - 1;
    for (const char *c = at; c < end; c++)
        if (isspace((unsigned char)*c) || *c == '\\' || *c & 0x80)
            return;
    bool is_formatted = memchr(token->text, 'f', prefix) || memchr(token->text, 'F', prefix);
    char value[MAX_LITERAL_BYTES + 4] = {LITERAL_MARK}, *out = value + 1;
    if (token > tokens.begin && token_is_sign(token - 1, '+'))
        *out++ = '*';
    for (; at < end; at++) {
        bool is_computed = *at == '{' || (*at == '%' && at + 1 < end);
        *out++ = (char)(is_computed ? '*' : *at);
        if (is_computed)
            at = *at == '%' ? at + 1 : take_field(arena, at, end, is_formatted ? words : NULL);
    }
    if (token + 1 < tokens.end && token_is_sign(token + 1, '+'))
        *out++ = '*';
    if (out > value + 1)
        add_word(words, str_slice(arena, value, (size_t)(out - value)));
}

Strings expression_words(Arena *arena, Tokens tokens)
{
    const char *room[MAX_WORDS];
    Strings words = {room};
    for (Tokens rest = tokens; rest.begin < rest.end && words.count < MAX_WORDS;) {
        const Token *token = rest.begin;
        bool is_attribute = token > tokens.begin && token_is_sign(token - 1, '.');
        bool is_argument_name = token + 1 < tokens.end && token_is_sign(token + 1, '=');
        if (token_is_name(token) && !is_attribute && !is_argument_name) {
            add_word(&words, take_dotted_name(arena, &rest));
            continue;
        }
        if (token->kind == TOKEN_STRING)
            add_literal(arena, tokens, token, &words);
        rest.begin++;
    }
    if (!words.count)
        return (Strings){0};
    return (Strings){arena_copy(arena, room, words.count * sizeof *room), words.count, words.count};
}

bool has_branches(Tokens tokens)
{
    for (const Token *token = tokens.begin; token < tokens.end; token++)
        if (token->kind == TOKEN_NAME &&
            (token_is(token, "if") || token_is(token, "and") || token_is(token, "or") ||
             token_is(token, "for") || token_is(token, "lambda")))
            return true;
    return false;
}

// The dotted name before a bracket. That of `f().g(` is ".g".
static Tokens callee_before(Tokens tokens, const Token *bracket)
{
    const Token *start = bracket;
    while (start > tokens.begin && token_is_name(start - 1)) {
        if (--start == tokens.begin || !token_is_sign(start - 1, '.'))
            break;
        start--;
    }
    return (Tokens){start, bracket};
}

// These built-ins are a quarter of all calls, and neither import nor load.
static bool is_plain_builtin(Tokens callee)
{
    const Token *name = callee.begin;
    return callee.end == name + 1 &&
           (token_is(name, "len") || token_is(name, "isinstance") || token_is(name, "super") ||
            token_is(name, "range") || token_is(name, "int") || token_is(name, "str") ||
            token_is(name, "bool") || token_is(name, "tuple") || token_is(name, "enumerate"));
}

// A call of globals() gets a step only if the dictionary may be changed through it. An assignment
// to one item has a step of its own. `after` is the rest of the expression.
static bool only_reads_globals(Tokens callee, Tokens after)
{
    if (callee.end != callee.begin + 1 || !token_is(callee.begin, "globals") ||
        after.end - after.begin < 2)
        return false;
    return token_is_sign(after.begin, '[') ||
           (token_is_sign(after.begin, '.') &&
            (token_is(after.begin + 1, "get") || token_is(after.begin + 1, "keys") ||
             token_is(after.begin + 1, "items")));
}

void expression_calls(Arena *arena, Arena *list_arena, Tokens tokens, PythonStep place,
                      PythonSteps *steps)
{
    const Token *opened[UINT8_MAX + 1] = {0}; // at each depth
    bool is_statement = place.is_statement;
    place.kind = STEP_CALL;
    if (has_branches(tokens))
        make_step_unsure(&place);
    size_t most = steps->count + MAX_CALLS;
    for (const Token *token = tokens.begin; token < tokens.end && steps->count < most; token++) {
        if (token_is_sign(token, '('))
            opened[token->depth] = token;
        const Token *bracket = token_is_sign(token, ')') ? opened[token->depth] : NULL;
        Tokens callee = bracket ? callee_before(tokens, bracket) : (Tokens){0};
        if (callee.begin == callee.end || is_plain_builtin(callee) ||
            only_reads_globals(callee, (Tokens){token + 1, tokens.end}))
            continue;
        place.is_statement =
            is_statement && callee.begin == tokens.begin && token + 1 == tokens.end;
        place.name = take_dotted_name(arena, &callee);
        size_t length = MIN((size_t)(token - bracket - 1), MAX_CALL_TOKENS);
        place.words = expression_words(arena, (Tokens){bracket + 1, bracket + 1 + length});
        PUSH(list_arena, steps, place);
    }
}
