#include "formats/ptx.h"

#include <string.h>

typedef struct {
    const char *start;
    size_t length; // 0 at the end
} Token;

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\f';
}

static const char *skip_blanks_and_comments(const char *text)
{
    for (;;) {
        while (is_blank(*text)) // strspn() costs more than so few bytes do
            text++;
        if (text[0] == '/' && text[1] == '/') {
            text += strcspn(text, "\r\n");
        } else if (text[0] == '/' && text[1] == '*') {
            const char *end = strstr(text + 2, "*/");
            text = end ? end + 2 : text + strlen(text);
        } else {
            return text;
        }
    }
}

static bool is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || c == '.' || c == '%';
}

// A word, a quoted string, or one other character.
static inline Token next_token(const char **text)
{
    const char *start = skip_blanks_and_comments(*text), *end = start;
    if (*start == '"') {
        end += 1 + strcspn(start + 1, "\"\n");
        end += *end == '"';
    }
    while (*start != '"' && is_word_character(*end))
        end++;
    end += end == start && *start;
    *text = end;
    return (Token){start, (size_t)(end - start)};
}

static bool token_is(Token token, const char *word)
{
    return token.length == strlen(word) && memcmp(token.start, word, token.length) == 0;
}

static const char *arch_digits(Token token)
{
    if (str_starts(token.start, "sm_"))
        return token.start + strlen("sm_");
    return str_starts(token.start, "compute_") ? token.start + strlen("compute_") : NULL;
}

bool ptx_read_header(const char *text, CodeForm *form)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    *form = (CodeForm){.target.kind = CODE_PTX};
    if (str_starts(text, byte_order_mark))
        text += strlen(byte_order_mark);
    if (!token_is(next_token(&text), ".version"))
        return false;
    form->ptx_isa = version_scan(next_token(&text).start, NULL);
    if (form->ptx_isa.count != 2 || !token_is(next_token(&text), ".target"))
        return false;
    do { // the arch may stand among options such as "debug"
        const char *digits = arch_digits(next_token(&text));
        if (digits)
            return target_scan_arch(digits, &form->target) != NULL;
    } while (token_is(next_token(&text), ","));
    return false;
}

Strings ptx_kernel_names(Arena *arena, const char *text, size_t most)
{
    Strings names = {0};
    bool is_extern = false;
    if (!strstr(text, ".entry"))
        return names;
    for (Token token = next_token(&text); token.length && names.count < most;
         token = next_token(&text)) {
        if (token_is(token, ".entry") && !is_extern) {
            token = next_token(&text);
            PUSH(arena, &names, str_slice(arena, token.start, token.length));
        }
        is_extern = token_is(token, ".extern");
    }
    return names;
}

bool ptx_is_complete(const char *text)
{
    long depth = 0;
    bool in_signature = false;
    for (Token token = next_token(&text); token.length; token = next_token(&text)) {
        depth += token_is(token, "{") - token_is(token, "}");
        if (token_is(token, ".entry") || token_is(token, ".func") || token_is(token, ".visible"))
            in_signature = true;
        else if (token_is(token, "{") || token_is(token, ";"))
            in_signature = false;
    }
    return depth == 0 && !in_signature;
}

Version toolkit_of_banner(const char *text)
{
    const char *release = strstr(text, "tools, release ");
    if (!release)
        return (Version){0};
    const char *end;
    Version short_form = version_scan(release + strlen("tools, release "), &end);
    return str_starts(end, ", V") ? version_scan(end + strlen(", V"), NULL) : short_form;
}
