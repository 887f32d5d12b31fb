#include "python/packed.h"

// A line is "KIND NUMBERS NAME WORDS...", with commas between the numbers and no last zeros. An
// import's words are its member and its alias, and "-" stands for an empty or absent name. A
// function's first line lists its parameters.

// A search for `import` or `global` must match packed text as it does source.
static const char *const kinds[] = {
    [STEP_IMPORT] = "import", [STEP_CALL] = "c",  [STEP_ASSIGN] = "a",
    [STEP_RETURN] = "r",      [STEP_USE] = "u",   [STEP_CLASS] = "k",
    [STEP_GLOBAL] = "global", [STEP_RAISE] = "x", [STEP_TEST] = "t",
};

// A step's line is stored as the difference from the previous step's, which compresses far better.
enum { LINE, REACH, CATCHES, FLAGS, SURE_IN, NEVER_IN, BRANCH, TRIED_FROM, TRIED_TO, NUMBER_COUNT };
enum { IN_CLASS = 1, IN_CONTEXT = 2, STATEMENT = 4, PROBE = 8, ITEM = 16 };

static void add_word(Text *text, const char *word)
{
    word = word && *word ? word : "-";
    text_add_bytes(text, " ", 1);
    text_add_bytes(text, word, strlen(word));
}

static void pack_step(Text *text, const PythonStep *step, uint32_t last_line)
{
    unsigned flags = (step->is_in_class ? IN_CLASS : 0) | (step->is_in_context ? IN_CONTEXT : 0) |
                     (step->is_statement ? STATEMENT : 0) | (step->is_probe ? PROBE : 0) |
                     (step->is_item ? ITEM : 0);
    const uint32_t numbers[NUMBER_COUNT] = {
        step->line - last_line, step->reach,  step->catches,    flags,         step->sure_in,
        step->never_in,         step->branch, step->tried_from, step->tried_to};
    size_t count = NUMBER_COUNT;
    while (count > 1 && !numbers[count - 1])
        count--;
    text_add_bytes(text, kinds[step->kind], strlen(kinds[step->kind]));
    for (size_t i = 0; i < count; i++)
        text_add(text, i ? ",%u" : " %u", numbers[i]);
    add_word(text, step->name);
    if (step->member || step->alias)
        add_word(text, step->member);
    if (step->alias)
        add_word(text, step->alias);
    EACH (word, &step->words)
        add_word(text, *word);
    text_add_bytes(text, "\n", 1);
}

// `parameters` is NULL for a module's body.
static const char *pack_body(Arena *arena, const Strings *parameters, const PythonSteps *steps)
{
    if (!steps->count)
        return NULL;
    SCRATCH(scratch, arena);
    Text text = {.arena = scratch};
    if (parameters)
        text_add(&text, "%s\n", str_join(scratch, parameters, " "));
    EACH (step, steps)
        pack_step(&text, step, step > steps->items ? step[-1].line : 0);
    return str_copy(arena, text_string(&text));
}

const Outline *pack_outline(Arena *arena, const Outline *outline)
{
    Outline packed = {.is_incomplete = outline->is_incomplete,
                      .binds_names = outline->binds_names,
                      .has_main_test = outline->has_main_test,
                      .has_typing_block = outline->has_typing_block,
                      .packed = pack_body(arena, NULL, &outline->steps)};
    EACH (word, &outline->spelled)
        PUSH(arena, &packed.spelled, str_copy(arena, *word));
    EACH (word, &outline->finder_strings)
        PUSH(arena, &packed.finder_strings, str_copy(arena, *word));
    EACH (function, &outline->functions)
        PUSH(arena, &packed.functions,
             {str_copy(arena, function->name), function->scope,
              .ends_by_raising = function->ends_by_raising,
              .packed = pack_body(arena, &function->parameters, &function->steps)});
    return arena_copy(arena, &packed, sizeof packed);
}

static const char *take_name(char **rest)
{
    const char *name = strsep(rest, " ");
    return str_equal(name, "-") ? NULL : name;
}

static size_t count_of(char mark, const char *text)
{
    size_t count = 0;
    for (; (text = strchr(text, mark)); text++)
        count++;
    return count;
}

static Strings take_words(Arena *arena, char *rest)
{
    if (!rest || !*rest)
        return (Strings){0};
    size_t most = count_of(' ', rest) + 1;
    Strings words = {NEW_ARRAY(arena, const char *, most), 0, most};
    for (const char *word; (word = strsep(&rest, " "));)
        if (*word)
            PUSH(arena, &words, word);
    return words;
}

// False if the line is no step.
static bool unpack_step(Arena *arena, char *line, uint32_t last_line, PythonStep *step)
{
    const char *kind_name = strsep(&line, " ");
    uint8_t kind = 0;
    while (kind < COUNT(kinds) && !str_equal(kinds[kind], kind_name))
        kind++;
    char *digits = strsep(&line, " ");
    uint32_t numbers[NUMBER_COUNT] = {0};
    for (size_t i = 0; digits && i < NUMBER_COUNT; i++)
        numbers[i] = (uint32_t)strtoul(strsep(&digits, ","), NULL, 10);
    if (!line || kind == COUNT(kinds) || numbers[REACH] > ANSWER_YES ||
        numbers[BRANCH] > BRANCH_TEST)
        return false;
    const char *name = take_name(&line);
    *step = (PythonStep){kind,
                         (uint8_t)numbers[REACH],
                         (uint8_t)numbers[CATCHES],
                         (uint8_t)numbers[BRANCH],
                         last_line + numbers[LINE],
                         numbers[SURE_IN],
                         numbers[NEVER_IN],
                         (uint16_t)numbers[TRIED_FROM],
                         (uint16_t)numbers[TRIED_TO],
                         numbers[FLAGS] & IN_CLASS,
                         numbers[FLAGS] & IN_CONTEXT,
                         numbers[FLAGS] & STATEMENT,
                         numbers[FLAGS] & PROBE,
                         numbers[FLAGS] & ITEM,
                         .name = name ? name : ""};
    if (kind == STEP_IMPORT) {
        step->member = take_name(&line);
        step->alias = take_name(&line);
    }
    step->words = take_words(arena, line);
    return true;
}

// False if a line is no step. The steps point into `text`.
static bool unpack_steps(Arena *arena, char *text, PythonSteps *steps)
{
    size_t most = text ? count_of('\n', text) : 0;
    *steps = (PythonSteps){NEW_ARRAY(arena, PythonStep, most), 0, most};
    uint32_t last_line = 0;
    for (char *line; (line = strsep(&text, "\n")) && *line;) {
        PythonStep step;
        if (!unpack_step(arena, line, last_line, &step))
            return false;
        PUSH(arena, steps, step);
        last_line = step.line;
    }
    return true;
}

Outline unpack_outline(Arena *arena, const Outline *saved)
{
    Outline outline = *saved;
    KEEP_IN(arena, &outline.functions);
    EACH (function, &outline.functions)
        function->is_pending = function->packed;
    if (saved->packed)
        outline.is_incomplete |=
            !unpack_steps(arena, str_copy(arena, saved->packed), &outline.steps);
    return outline;
}

void unpack_function(Arena *arena, Outline *outline, PythonFunction *function)
{
    char *text = str_copy(arena, function->packed);
    function->is_pending = false;
    function->parameters = take_words(arena, strsep(&text, "\n"));
    outline->is_incomplete |= !unpack_steps(arena, text, &function->steps);
}
