#include "python/outline.h"

#include "base/budget.h"
#include "python/statement.h"

// The most seen are 220,000 tokens and a few MiB.
enum { MAX_TOKENS = 1 << 20, MAX_OUTLINE_BYTES = 32 << 20 };
// What reading takes, in the units of the budget.
enum { COST_OF_A_TOKEN = 64, COST_OF_A_BYTE = 4 };

typedef struct {
    Arena *arena, *scratch;
    const char *text;
    SplitSource source;
    Tokens *tokens; // of each line, once it has been asked for
    size_t token_count, bytes_before;
    Outline *outline;
    PythonSteps steps;    // of the module's body or the function that is being read
    StepWriter blank;     // what each body begins with
    bool *is_sure_to_run; // by line, for the inner functions that have been met
} Parser;

typedef struct {
    StepWriter writer;
    const char *class_name;
    int depth;        // within its module or function
    bool is_optional; // it is a handler or an `else` of `try`
} Block;

// A line that begins a compound statement, and the lines under it.
typedef struct {
    const Token *keyword;
    Tokens head, rest; // before and after its colon
    size_t line, end;
} Clause;

static bool is_past_limit(const Parser *parser)
{
    return parser->token_count > MAX_TOKENS || writer_is_full(&parser->blank);
}

static Tokens tokens_of(Parser *parser, size_t line)
{
    Tokens *tokens = &parser->tokens[line];
    if (!tokens->begin) {
        size_t most = 1 + MAX_TOKENS - MIN(parser->token_count, MAX_TOKENS);
        *tokens = tokenize_line(parser->scratch, &parser->source.lines.items[line], most);
        parser->token_count += (size_t)(tokens->end - tokens->begin);
    }
    return *tokens;
}

static PythonSteps take_steps(Parser *parser)
{
    PythonSteps steps = parser->steps;
    KEEP_IN(parser->arena, &steps);
    parser->steps.count = 0;
    return steps;
}

// The first line that is not under this one.
static size_t end_of_body(const Parser *parser, size_t line)
{
    const Line *lines = parser->source.lines.items;
    size_t end = line + 1;
    while (end < parser->source.lines.count && lines[end].indent > lines[line].indent)
        end++;
    return end;
}

static Clause clause_at(Parser *parser, size_t line)
{
    Tokens tokens = tokens_of(parser, line);
    const Token *keyword = tokens.begin, *colon = keyword;
    keyword += token_is(keyword, "async") && keyword + 1 < tokens.end;
    for (int lambdas = 0; colon < tokens.end; colon++) {
        lambdas += !colon->depth && token_is(colon, "lambda");
        if (!colon->depth && token_is_sign(colon, ':') && lambdas-- == 0)
            break;
    }
    return (Clause){keyword,
                    {MIN(keyword + 1, colon), colon},
                    {colon + (colon < tokens.end), tokens.end},
                    line,
                    end_of_body(parser, line)};
}

// Whether the clause after this one belongs to the same statement, and begins with that word.
static bool goes_on_with(Parser *parser, const Clause *clause, const char *keyword)
{
    const Line *lines = parser->source.lines.items;
    return clause->end < parser->source.lines.count &&
           lines[clause->end].indent == lines[clause->line].indent &&
           token_is(tokens_of(parser, clause->end).begin, keyword);
}

static void read_lines(Parser *parser, size_t line, size_t end, Block *block);

// Returns whether the body is sure to end by raising.
static bool read_body(Parser *parser, const Clause *clause, Block *outer, Truth runs,
                      unsigned catches)
{
    Block block = *outer;
    StepWriter *writer = &block.writer;
    writer->runs = truth_and(writer->runs, runs);
    writer->place.catches |= (uint8_t)catches;
    writer->place.line = parser->source.lines.items[clause->line].number;
    writer->place.is_in_context |=
        token_is(clause->keyword, "with") && !is_plain_context(clause->head);
    writer->is_interruptible |= catches != 0;
    writer->raises = writer->may_leave = writer->may_return = false;
    block.depth++;
    write_statements(writer, clause->rest);
    read_lines(parser, clause->line + 1, clause->end, &block);
    outer->writer.ends_by_raising = !outer->depth && writer->ends_by_raising;
    bool is_loop = token_is(clause->keyword, "for") || token_is(clause->keyword, "while");
    if (is_loop ? writer->may_return : writer->may_leave)
        note_leaving(&outer->writer, writer->may_return);
    return writer->raises;
}

static void note_module_test(Outline *outline, Tokens condition)
{
    for (const Token *token = condition.begin; token < condition.end; token++) {
        outline->has_main_test |= token_is(token, "'__main__'") || token_is(token, "\"__main__\"");
        outline->has_typing_block |= token_is(token, "TYPE_CHECKING");
    }
}

static size_t read_if(Parser *parser, Clause clause, Block *block)
{
    bool all_raise = true;
    for (Truth remaining = TRUTH_ALWAYS;; clause = clause_at(parser, clause.end)) {
        bool is_else = token_is(clause.keyword, "else");
        Truth own = is_else ? TRUTH_ALWAYS : condition_truth(clause.head);
        StepWriter head = block->writer;
        head.runs = truth_and(head.runs, remaining);
        head.place.line = parser->source.lines.items[clause.line].number;
        write_expression(&head, clause.head);
        if (head.module)
            note_module_test(parser->outline, clause.head);
        all_raise &= read_body(parser, &clause, block, truth_and(remaining, own), 0);
        remaining = truth_and(remaining, truth_not(own));
        if (!goes_on_with(parser, &clause, "elif") && !goes_on_with(parser, &clause, "else")) {
            block->writer.raises |= is_else && all_raise && !block->writer.may_leave;
            return clause.end;
        }
    }
}

static bool begins_compound(Tokens line);

// The line that a body begins with, if that is one simple statement. Otherwise 0.
static uint32_t first_plain_line(Parser *parser, const Clause *clause)
{
    bool is_inline = clause->rest.begin < clause->rest.end;
    size_t line = clause->line + !is_inline;
    if (line >= clause->end)
        return 0;
    Tokens tokens = is_inline ? clause->rest : tokens_of(parser, line);
    bool is_plain = !begins_compound(tokens) && find_outside_brackets(tokens, ";") == tokens.end;
    return is_plain ? parser->source.lines.items[line].number : 0;
}

// The steps under one `try`.
typedef struct {
    size_t from, to;
} Tried;

// Reads a handler or an `else`. Whoever resolves the tried imports may learn that it is sure to
// run.
static bool read_branch(Parser *parser, const Clause *clause, Block *block, Branch branch,
                        Tried tried)
{
    PythonSteps *steps = &parser->steps;
    size_t first = steps->count;
    bool was_optional = block->is_optional;
    block->is_optional = true;
    bool raises = read_body(parser, clause, block, TRUTH_ALWAYS, 0);
    block->is_optional = was_optional;
    for (PythonStep *step = steps->items + first; first++ < steps->count; step++) {
        ImportCases sure_in = step->reach == ANSWER_YES ? ALL_CASES : step->sure_in;
        bool is_nested = step->branch;
        make_step_unsure(step);
        if (!branch || !sure_in || is_nested || tried.from == tried.to || tried.to > UINT16_MAX)
            continue;
        step->branch = (uint8_t)branch;
        step->sure_in = sure_in;
        step->tried_from = (uint16_t)tried.from;
        step->tried_to = (uint16_t)tried.to;
    }
    return raises;
}

// The handlers say what the body's steps mean, so those are marked afterwards.
static size_t read_try(Parser *parser, Clause clause, Block *block)
{
    PythonSteps *steps = &parser->steps;
    Tried tried = {steps->count};
    uint32_t first_line = first_plain_line(parser, &clause);
    read_body(parser, &clause, block, TRUTH_ALWAYS, 0);
    tried.to = steps->count;
    unsigned handled = 0, swallowed = 0;
    while (goes_on_with(parser, &clause, "except")) {
        clause = clause_at(parser, clause.end);
        unsigned catches = handler_catches(clause.head);
        bool takes_failed_import = !handled && (catches & CATCHES_IMPORT_ERROR ||
                                                !goes_on_with(parser, &clause, "except"));
        if (!read_branch(parser, &clause, block, takes_failed_import ? BRANCH_HANDLER : BRANCH_NONE,
                         tried))
            swallowed |= catches & ~handled;
        handled |= catches;
    }
    size_t first = tried.from;
    while (first < tried.to && steps->items[first].kind == STEP_USE)
        first++;
    for (size_t i = tried.from; swallowed && i < tried.to; i++) {
        steps->items[i].catches |= (uint8_t)swallowed;
        if (i > first || steps->items[i].line != first_line) // what came before may have raised
            make_step_unsure(&steps->items[i]);
    }
    while (goes_on_with(parser, &clause, "else") || goes_on_with(parser, &clause, "finally")) {
        clause = clause_at(parser, clause.end);
        if (swallowed && token_is(clause.keyword, "else"))
            read_branch(parser, &clause, block, BRANCH_ELSE, tried);
        else
            read_body(parser, &clause, block, TRUTH_ALWAYS, 0);
    }
    return clause.end;
}

static bool is_replaced_by_decorator(Parser *parser, size_t line)
{
    for (; line && parser->source.lines.items[line - 1].text[0] == '@'; line--) {
        Tokens decorator = tokens_of(parser, line - 1);
        bool calls_through = false;
        for (const Token *token = decorator.begin; token < decorator.end; token++)
            calls_through |= token_is(token, "cache") || token_is(token, "lru_cache") ||
                             token_is(token, "staticmethod") || token_is(token, "classmethod");
        if (!calls_through)
            return true;
    }
    return false;
}

// The name of the function that begins at this line, or NULL.
static const Token *defined_name(Parser *parser, size_t line)
{
    const Line *text = &parser->source.lines.items[line];
    if (!str_starts(text->text, "def") && !str_starts(text->text, "async"))
        return NULL;
    Tokens start = tokenize_line(parser->scratch, text, 3);
    const Token *keyword = start.begin + token_is(start.begin, "async");
    return keyword + 1 < start.end && token_is(keyword, "def") ? keyword + 1 : NULL;
}

static const char *text_of(Parser *parser, const Token *token)
{
    return str_slice(parser->arena, token->text, token->length);
}

// Lists a function of the module or of a class, and the functions inside it.
static void list_function(Parser *parser, size_t line, const Token *name, Block *block)
{
    const Line *first = &parser->source.lines.items[line];
    size_t end = end_of_body(parser, line), index = parser->outline->functions.count;
    const Line *last = &parser->source.lines.items[end - 1];
    bool is_constructor = block->class_name && token_is(name, "__init__");
    PUSH(parser->scratch, &parser->outline->functions,
         {is_constructor ? block->class_name : text_of(parser, name),
          block->class_name && !is_constructor ? FUNCTION_METHOD : FUNCTION_PLAIN,
          .is_pending = true,
          .text = {(uint32_t)(first->text - parser->text),
                   (uint32_t)(last->text + last->length - first->text), first->number,
                   .may_not_run = !parser->is_sure_to_run[line]}});
    for (size_t inner = line + 1; inner < end; inner++) {
        if (!(name = defined_name(parser, inner)))
            continue;
        PUSH(parser->scratch, &parser->outline->functions,
             {text_of(parser, name), FUNCTION_INNER, .is_pending = true});
        parser->outline->functions.items[index].text.inner_count++;
    }
    if (block->writer.runs.sure && memchr(first->text, '.', first->length))
        write_signature_uses(&block->writer, clause_at(parser, line).head);
}

// False if the line begins no function.
static bool read_definition(Parser *parser, size_t line, Block *block)
{
    const Token *name = defined_name(parser, line);
    if (!name)
        return false;
    parser->is_sure_to_run[line] = parser->source.lines.items[line].text[0] == 'd' &&
                                   block->writer.runs.sure == ALL_CASES && !block->is_optional &&
                                   !is_replaced_by_decorator(parser, line);
    if (block->writer.module)
        list_function(parser, line, name, block);
    return true;
}

static void read_class(Parser *parser, const Clause *clause, Block *block)
{
    Block inner = *block;
    inner.class_name = text_of(parser, clause->head.begin);
    inner.writer.place.is_in_class = true;
    Tokens bases = {find_outside_brackets(clause->head, "("), clause->head.end};
    write_uses(&block->writer, bases);
    Strings words = expression_words(parser->arena, bases);
    const Line *lines = parser->source.lines.items;
    if (clause->line && lines[clause->line - 1].text[0] == '@')
        PUSH(parser->arena, &words, "@");
    write_step(&block->writer, STEP_CLASS, inner.class_name, words);
    read_body(parser, clause, &inner, TRUTH_ALWAYS, 0);
}

static size_t read_compound(Parser *parser, size_t line, Block *block)
{
    Clause clause = clause_at(parser, line);
    StepWriter *writer = &block->writer;
    if (token_is(clause.keyword, "if"))
        return read_if(parser, clause, block);
    if (token_is(clause.keyword, "try"))
        return read_try(parser, clause, block);
    if (token_is(clause.keyword, "class") && clause.head.begin < clause.head.end) {
        read_class(parser, &clause, block);
    } else if (token_is(clause.keyword, "with")) {
        write_expression(writer, clause.head);
        write_captures(writer, clause.head, false);
        read_body(parser, &clause, block, TRUTH_ALWAYS, context_catches(clause.head));
    } else {
        if (token_is(clause.keyword, "for"))
            write_loop_variables(writer, clause.head);
        else if (token_is(clause.keyword, "case"))
            write_captures(writer, clause.head, true);
        else
            write_expression(writer, clause.head);
        read_body(parser, &clause, block, TRUTH_MAYBE, 0);
    }
    return clause.end;
}

static bool begins_compound(Tokens line)
{
    static const char *const keywords[] = {"def",   "if",    "for",  "with", "try",
                                           "class", "while", "else", "async"};
    if (token_is_sign(line.end - 1, ':'))
        return true;
    EACH_ROW (keyword, keywords)
        if (line.begin->text[0] == (*keyword)[0] && token_is(line.begin, *keyword))
            return true;
    // `case` is also a plain name.
    return token_is(line.begin, "case") && find_outside_brackets(line, ":") < line.end &&
           find_outside_brackets(line, ":") < find_outside_brackets(line, "=");
}

static bool is_docstring(const Line *line)
{
    return (line->text[0] == '"' || line->text[0] == '\'') &&
           !memchr(line->text, ';', line->length);
}

static void read_lines(Parser *parser, size_t line, size_t end, Block *block)
{
    while (line < end && !is_past_limit(parser)) {
        const Line *text = &parser->source.lines.items[line];
        block->writer.place.line = text->number;
        if (text->text[0] == '@' || is_docstring(text)) {
            if (text->text[0] == '@')
                write_uses(&block->writer, tokens_of(parser, line));
            block->writer.ends_by_raising = false;
            line++;
        } else if (read_definition(parser, line, block)) {
            line = end_of_body(parser, line);
        } else if (begins_compound(tokens_of(parser, line))) {
            line = read_compound(parser, line, block);
        } else {
            write_statements(&block->writer, tokens_of(parser, line++));
        }
        note_statement(&block->writer);
    }
}

static bool is_generator(Parser *parser, const Clause *clause)
{
    for (size_t line = clause->line; line < clause->end; line++) {
        Tokens tokens = line == clause->line ? clause->rest : tokens_of(parser, line);
        for (const Token *token = tokens.begin; token < tokens.end; token++)
            if (token_is(token, "yield"))
                return true;
    }
    return false;
}

static void read_function(Parser *parser, size_t line, PythonFunction *function)
{
    Clause clause = clause_at(parser, line);
    Block block = {parser->blank};
    bool is_sure = parser->is_sure_to_run[line] && !is_generator(parser, &clause);
    read_body(parser, &clause, &block, is_sure ? TRUTH_ALWAYS : TRUTH_MAYBE, 0);
    function->steps = take_steps(parser);
    function->ends_by_raising = block.writer.ends_by_raising;
    for (const Token *token = clause.head.begin; token < clause.head.end; token++)
        if (token->kind == TOKEN_NAME && token->depth == 1 && strchr("(,*", token[-1].text[0]))
            PUSH(parser->arena, &function->parameters, text_of(parser, token));
}

static void read_spellings(Parser *parser)
{
    size_t count = 0;
    while (count < parser->source.lines.count && !is_past_limit(parser))
        tokens_of(parser, count++);
    list_spellings(parser->arena, parser->outline, parser->tokens, count);
}

static void make_all_unsure(PythonSteps *steps)
{
    EACH (step, steps)
        make_step_unsure(step);
}

static void begin_parsing(Parser *parser, size_t size)
{
    parser->source = split_python(parser->scratch, parser->text, size);
    parser->tokens = NEW_ARRAY(parser->scratch, Tokens, parser->source.lines.count);
    parser->is_sure_to_run = NEW_ARRAY(parser->scratch, bool, parser->source.lines.count + 1);
    parser->bytes_before = arena_size(parser->arena);
    size_t room = MAX_OUTLINE_BYTES - MIN(parser->outline->bytes, MAX_OUTLINE_BYTES);
    parser->blank = (StepWriter){parser->arena, parser->scratch, &parser->steps,
                                 parser->bytes_before + room, .runs = TRUTH_ALWAYS};
}

static void end_parsing(Parser *parser)
{
    size_t bytes = arena_size(parser->arena) - parser->bytes_before;
    parser->outline->is_incomplete |= parser->source.is_broken || is_past_limit(parser);
    parser->outline->bytes += bytes;
    budget_spend(parser->arena,
                 COST_OF_A_TOKEN * (parser->token_count + parser->source.lines.count) +
                     COST_OF_A_BYTE * bytes);
}

Outline outline_python(Arena *arena, const char *source, size_t size)
{
    if (size > PYTHON_MAX_BYTES || !budget_spend(arena, 0))
        return (Outline){.is_incomplete = true};
    SCRATCH(scratch, arena);
    Outline outline = {.binds_names = true};
    Parser parser = {arena, scratch, source, .outline = &outline};
    begin_parsing(&parser, size);
    Block block = {parser.blank};
    block.writer.module = &(ModuleScope){0};
    read_lines(&parser, 0, parser.source.lines.count, &block);
    outline.steps = take_steps(&parser);
    KEEP_IN(arena, &outline.functions);
    if (needs_spellings(&outline))
        read_spellings(&parser);
    end_parsing(&parser);
    if (outline.is_incomplete)
        make_all_unsure(&outline.steps);
    return outline;
}

void outline_function(Arena *arena, Outline *outline, PythonFunction *function, const char *text)
{
    PythonFunction *next = function, *end = function + 1 + function->text.inner_count;
    for (PythonFunction *each = function; each < end; each++)
        each->is_pending = false;
    if (!text || !budget_spend(arena, 0)) {
        outline->is_incomplete = true;
        return;
    }
    SCRATCH(scratch, arena);
    Parser parser = {arena, scratch, str_slice(scratch, text, function->text.length),
                     .outline = outline};
    begin_parsing(&parser, function->text.length);
    EACH (line, &parser.source.lines)
        line->number += function->text.line - 1;
    parser.is_sure_to_run[0] = !function->text.may_not_run;
    for (size_t line = 0; line < parser.source.lines.count && next < end; line++)
        if (!is_past_limit(&parser) && defined_name(&parser, line))
            read_function(&parser, line, next++);
    end_parsing(&parser);
    for (PythonFunction *each = function; outline->is_incomplete && each < end; each++)
        make_all_unsure(&each->steps);
}
