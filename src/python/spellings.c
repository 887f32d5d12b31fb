// Lists what a file spells, for the modules whose names no statement shows.
#include "base/map.h"
#include "python/expression.h"
#include "python/outline.h"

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

// An import hook tests the names that it is asked for against strings, which no step keeps.
static bool has_finder(const Outline *outline)
{
    EACH (function, &outline->functions)
        if (str_equal(function->name, "find_spec") || str_equal(function->name, "find_module"))
            return true;
    return false;
}

bool needs_spellings(const Outline *outline)
{
    return may_compute_names(outline) || has_finder(outline);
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

void list_spellings(Arena *arena, Outline *outline, const Tokens *lines, size_t count)
{
    SCRATCH(scratch, arena);
    Lister words = {arena, scratch, &outline->spelled};
    Lister strings = {arena, scratch, &outline->finder_strings};
    bool wants_words = may_compute_names(outline), wants_strings = has_finder(outline);
    for (const Tokens *line = lines; line < lines + count; line++) {
        if (wants_words)
            add_words(&words, *line);
        if (wants_strings)
            add_strings(&strings, *line);
    }
}
