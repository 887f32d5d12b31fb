// Splits Python source into logical lines, and those into tokens, for every release from 3.6 on.
// Most lines are never asked for, so the first step does as little as it can.
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/vec.h"

typedef enum { TOKEN_NAME, TOKEN_NUMBER, TOKEN_STRING, TOKEN_OPERATOR } TokenKind;

typedef struct {
    const char *text; // a string's includes its prefix and quotes
    uint32_t length;
    uint8_t kind;
    uint8_t depth; // of the brackets around it; a bracket is outside itself
} Token;

// From `begin` up to `end`.
typedef struct {
    const Token *begin, *end;
} Tokens;

typedef struct {
    const char *text; // from its first token, of which there is at least one
    uint32_t length, indent, number;
} Line;

typedef struct {
    VEC(Line) lines;
    bool is_broken; // `lines` then stops before the syntax error
} SplitSource;

// `source` has a NUL after its `size` bytes.
SplitSource split_python(Arena *arena, const char *source, size_t size);
// Its first tokens, up to `most`.
Tokens tokenize_line(Arena *arena, const Line *line, size_t most);

extern const bool name_bytes[UINT8_MAX + 1];

static inline bool is_name_byte(char c)
{
    return name_bytes[(unsigned char)c];
}

static inline bool token_is(const Token *token, const char *text)
{
    return token->length == strlen(text) && memcmp(token->text, text, token->length) == 0;
}

static inline bool token_is_sign(const Token *token, char sign)
{
    return token->length == 1 && token->text[0] == sign;
}
