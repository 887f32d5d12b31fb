// Lists what a file spells, for the modules whose names no statement shows.
#include "python/parser.h"

// Whether the module has a __getattr__, or may put another object in its place.
static bool may_compute_names(const Outline *outline)
{
    EACH (function, &outline->functions)
        if (function->scope == FUNCTION_PLAIN && str_equal(function->name, "__getattr__"))
            return true;
    EACH (step, &outline->steps)
        if (step->kind == STEP_ASSIGN && !step->is_in_class &&
            (str_equal(step->name, "__getattr__") || str_ends(step->name, "sys.modules")))
            return true;
    return false;
}

typedef struct {
    Arena *arena, *scratch;
    Strings *list;
    Map seen;
} Lister;

static void add_once(Lister *lister, const char *text)
{
    if (*text && map_add(lister->scratch, &lister->seen, text))
        PUSH(lister->arena, lister->list, str_copy(lister->arena, text));
}

static void add_words_of(Lister *lister, const Token *token)
{
    const char *end = token->text + token->length;
    for (const char *word = token->text, *after = word; word < end; word = ++after) {
        while (after < end && is_name_byte(*after))
            after++;
        add_once(lister, str_slice(lister->scratch, word, (size_t)(after - word)));
    }
}

// A string with a space is a message or a docstring, such as numpy's on the names that it dropped.
static void add_words(Lister *lister, Tokens line)
{
    bool is_split = false;
    for (const Token *token = line.begin; token < line.end; token++)
        is_split |= token_is(token, "split");
    for (const Token *token = line.begin; token < line.end; token++)
        if (token->kind == TOKEN_NAME ||
            (token->kind == TOKEN_STRING && (is_split || !memchr(token->text, ' ', token->length))))
            add_words_of(lister, token);
}

static void add_strings(Lister *lister, Tokens line)
{
    for (const Token *token = line.begin; token < line.end; token++) {
        if (token->kind != TOKEN_STRING)
            continue;
        Strings words = expression_words(lister->scratch, (Tokens){token, token + 1});
        EACH (word, &words)
            if (**word == LITERAL_MARK)
                add_once(lister, *word + 1);
    }
}

static bool has_token(const Parser *parser, size_t line, size_t end, const char *text)
{
    for (; line < end; line++)
        for (const Token *token = parser->tokens[line].begin; token < parser->tokens[line].end;
             token++)
            if (token_is(token, text))
                return true;
    return false;
}

static bool defines_hook(const Parser *parser, size_t line, size_t end)
{
    return token_is(parser->tokens[line].begin, "class") &&
           (has_token(parser, line, end, "find_spec") ||
            has_token(parser, line, end, "find_module"));
}

// An import hook tests the names that it is asked for against strings, which no step keeps. A file
// that installs its hook may have them anywhere. In any other file only the hook's own class
// counts, since transformers defines one among the names of all its optional packages.
static void add_hook_strings(Lister *lister, Parser *parser, size_t count)
{
    bool installs_hook = has_token(parser, 0, count, "meta_path");
    for (size_t line = 0, end; line < count; line = end) {
        end = MIN(end_of_body(parser, line), count);
        if (installs_hook || defines_hook(parser, line, end))
            for (size_t i = line; i < end; i++)
                add_strings(lister, parser->tokens[i]);
    }
}

void list_spellings(Parser *parser)
{
    Outline *outline = parser->outline;
    bool wants_words = may_compute_names(outline), has_hook = false;
    EACH (function, &outline->functions)
        has_hook |=
            str_equal(function->name, "find_spec") || str_equal(function->name, "find_module");
    size_t count = 0;
    while ((wants_words || has_hook) && count < parser->source.lines.count &&
           !is_past_limit(parser))
        tokens_of(parser, count++);
    SCRATCH(scratch, parser->arena);
    Lister words = {parser->arena, scratch, &outline->spelled};
    for (size_t line = 0; wants_words && line < count; line++)
        add_words(&words, parser->tokens[line]);
    if (has_hook)
        add_hook_strings(&(Lister){parser->arena, scratch, &outline->finder_strings}, parser,
                         count);
}
