// What an expression mentions and calls. Nothing is evaluated.
#pragma once

#include "model/outline.h"
#include "python/tokens.h"

// The expression's dotted names, and those of its strings that could name a file or a module.
Strings expression_words(Arena *arena, Tokens tokens);
// Adds a step for each call, in the order that they run. `place` gives the line and the guards.
// `steps` grows in `list_arena`.
void expression_calls(Arena *arena, Arena *list_arena, Tokens tokens, PythonStep place,
                      PythonSteps *steps);
// Whether parts of the expression may not run.
bool has_branches(Tokens tokens);
// False for a keyword that may stand in an expression.
bool token_is_name(const Token *token);
// The text of "a.b.c" or "..a" at the start, which is then stepped over. "" if there is none.
const char *take_dotted_name(Arena *arena, Tokens *tokens);
// The first token with this text at the depth of the first one, or the end.
static inline const Token *find_outside_brackets(Tokens tokens, const char *text)
{
    const Token *token = tokens.begin;
    while (token < tokens.end && !(token_is(token, text) && token->depth == tokens.begin->depth))
        token++;
    return token;
}

static inline void make_step_unsure(PythonStep *step)
{
    step->reach = MIN(step->reach, ANSWER_UNSURE);
    step->sure_in = step->tried_from = step->tried_to = step->branch = 0;
}
