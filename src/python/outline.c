#include "python/outline.h"

#include "base/budget.h"
#include "python/parser.h"

// The largest real files have 220,000 tokens, and outlines of a few MiB.
enum { MAX_TOKENS = 1 << 20, MAX_OUTLINE_BYTES = 32 << 20 };
// The cost of reading, in the units of the budget.
enum { COST_OF_A_TOKEN = 64, COST_OF_A_BYTE = 4 };

bool is_past_limit(const Parser *parser)
{
    return parser->token_count > MAX_TOKENS || writer_is_full(&parser->blank);
}

Tokens tokens_of(Parser *parser, size_t line)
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

size_t end_of_body(const Parser *parser, size_t line)
{
    const Line *lines = parser->source.lines.items;
    size_t end = line + 1;
    while (end < parser->source.lines.count && lines[end].indent > lines[line].indent)
        end++;
    return end;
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

const char *text_of(Parser *parser, const Token *token)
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
    if (block->writer.runs.sure &&
        (memchr(first->text, '.', first->length) || memchr(first->text, '|', first->length)))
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
                                   !block->writer.place.branch &&
                                   !is_replaced_by_decorator(parser, line);
    if (block->writer.module)
        list_function(parser, line, name, block);
    return true;
}

static bool is_docstring(const Line *line)
{
    return (line->text[0] == '"' || line->text[0] == '\'') &&
           !memchr(line->text, ';', line->length);
}

void read_lines(Parser *parser, size_t line, size_t end, Block *block)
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
    write_syntax_errors(&parser);
    outline.steps = take_steps(&parser);
    KEEP_IN(arena, &outline.functions);
    list_spellings(&parser);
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
