// Reads `if`, `try`, `with`, `class` and loops, and marks how surely their blocks run.
#include "python/parser.h"

Clause clause_at(Parser *parser, size_t line)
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

bool read_body(Parser *parser, const Clause *clause, Block *outer, Truth runs, unsigned catches)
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
    StepWriter *writer = &block->writer;
    PythonStep outside = writer->place;
    bool all_raise = true;
    for (Truth remaining = TRUTH_ALWAYS;; clause = clause_at(parser, clause.end)) {
        bool is_else = token_is(clause.keyword, "else");
        Truth own = is_else ? TRUTH_ALWAYS : condition_truth(clause.head);
        bool is_open = !own.sure && own.possible == ALL_CASES;
        writer->place.line = parser->source.lines.items[clause.line].number;
        StepWriter head = *writer;
        head.runs = truth_and(head.runs, remaining);
        write_expression(&head, clause.head);
        if (head.module)
            note_module_test(parser->outline, clause.head);
        bool is_tested = is_open && write_test(writer, remaining, clause.head, true);
        all_raise &=
            read_body(parser, &clause, block, is_tested ? remaining : truth_and(remaining, own), 0);
        writer->place = head.place;
        if (!goes_on_with(parser, &clause, "elif") && !goes_on_with(parser, &clause, "else")) {
            writer->raises |= is_else && all_raise && !writer->may_leave;
            writer->place = outside;
            return clause.end;
        }
        if (!is_open || !write_test(writer, remaining, clause.head, false))
            remaining = truth_and(remaining, truth_not(own));
    }
}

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

// Reads a handler or an `else`, and links its steps to the tried ones. Returns whether it raises.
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

// A `return` or `break` in `finally` discards any error of the earlier clauses, whose steps begin
// at `first`.
static void read_finally(Parser *parser, const Clause *clause, Block *block, size_t first)
{
    size_t end = parser->steps.count;
    bool could_leave = block->writer.may_leave;
    block->writer.may_leave = false;
    read_body(parser, clause, block, TRUTH_ALWAYS, 0);
    for (size_t i = first; block->writer.may_leave && i < end; i++) {
        parser->steps.items[i].catches |= CATCHES_ALL;
        make_step_unsure(&parser->steps.items[i]);
    }
    block->writer.may_leave |= could_leave;
}

// The handlers decide which errors the body swallows, so its steps are marked after they are read.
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
        if (token_is(clause.keyword, "finally"))
            read_finally(parser, &clause, block, tried.from);
        else if (swallowed)
            read_branch(parser, &clause, block, BRANCH_ELSE, tried);
        else
            read_body(parser, &clause, block, TRUTH_ALWAYS, 0);
    }
    return clause.end;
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

size_t read_compound(Parser *parser, size_t line, Block *block)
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

bool begins_compound(Tokens line)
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
