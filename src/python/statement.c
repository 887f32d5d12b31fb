#include "python/statement.h"

enum { MAX_TARGETS_WITH_WORDS = 16, MAX_HEAD_BYTES = 64 };

void note_statement(StepWriter *writer)
{
    if (writer->is_interruptible)
        writer->runs.sure = 0;
}

void note_leaving(StepWriter *writer, bool may_return)
{
    writer->may_return |= may_return;
    writer->may_leave = true;
    writer->runs.sure = 0;
}

bool writer_is_full(const StepWriter *writer)
{
    size_t list_bytes = 2 * writer->steps->capacity * sizeof(PythonStep); // it grew by doubling
    return arena_size(writer->arena) + list_bytes > writer->most_bytes;
}

static PythonStep next_step(const StepWriter *writer, StepKind kind)
{
    PythonStep step = writer->place;
    step.kind = (uint8_t)kind;
    step.reach = writer->runs.sure == ALL_CASES && !step.branch ? ANSWER_YES
                 : writer->runs.possible                        ? ANSWER_UNSURE
                                                                : ANSWER_NO;
    if (step.reach == ANSWER_UNSURE) {
        step.sure_in = writer->runs.sure;
        step.never_in = ~writer->runs.possible;
    }
    return step;
}

void write_step(StepWriter *writer, StepKind kind, const char *name, Strings words)
{
    PythonStep step = next_step(writer, kind);
    step.name = name;
    step.words = words;
    PUSH(writer->scratch, writer->steps, step);
}

bool write_test(StepWriter *writer, Truth reached, Tokens condition, bool holds)
{
    StepWriter head = *writer;
    head.runs = truth_and(head.runs, reached);
    size_t index = writer->steps->count;
    if (!head.runs.sure || head.place.is_in_class || index > UINT16_MAX)
        return false;
    PythonStep test = installation_test(writer->arena, condition, holds, !writer->module);
    if (!test.name)
        return false;
    write_step(&head, STEP_TEST, test.name, test.words);
    writer->place.branch = BRANCH_TEST;
    writer->place.tried_from = (uint16_t)index;
    return true;
}

void write_failure(StepWriter *writer, const char *exception, ImportCases cases)
{
    StepWriter failing = *writer;
    failing.runs = truth_and(failing.runs, (Truth){cases, cases});
    write_step(&failing, STEP_RAISE, exception, (Strings){0});
}

static bool may_run(const StepWriter *writer)
{
    return writer->runs.possible && !writer_is_full(writer);
}

static void note_import(StepWriter *writer, const PythonStep *step)
{
    const char *bound = step->alias ? step->alias : step->member;
    if (!bound)
        bound = str_slice(writer->scratch, step->name, strcspn(step->name, "."));
    map_add(writer->scratch, &writer->module->imported, bound);
    writer->module->defers_annotations |=
        str_equal(step->name, "__future__") && str_equal(step->member, "annotations");
}

// `a.b as c, d` after `import`, or the members after `from module import`.
static void write_imports(StepWriter *writer, Tokens list, const char *module)
{
    Arena *arena = writer->arena;
    while (list.begin < list.end && !writer_is_full(writer)) {
        bool is_star = token_is_sign(list.begin, '*');
        if (list.begin->kind != TOKEN_NAME && !is_star) {
            list.begin++;
            continue;
        }
        const char *name = is_star ? "*" : take_dotted_name(arena, &list);
        list.begin += is_star || !*name;
        PythonStep step = next_step(writer, STEP_IMPORT);
        step.name = module ? module : name;
        step.member = module ? name : NULL;
        if (list.end - list.begin >= 2 && token_is(list.begin, "as")) {
            step.alias = str_slice(arena, list.begin[1].text, list.begin[1].length);
            list.begin += 2;
        }
        PUSH(writer->scratch, writer->steps, step);
        if (writer->module)
            note_import(writer, &step);
        note_statement(writer);
    }
}

static bool is_imported(const StepWriter *writer, const Token *name)
{
    char text[MAX_HEAD_BYTES];
    if (name->length >= sizeof text)
        return false;
    *(char *)mempcpy(text, name->text, name->length) = '\0';
    return map_get(&writer->module->imported, text);
}

// Each use gets one step, so a use after `try: np.float` is not taken for a sure one.
static bool is_first_use(StepWriter *writer, const char *name)
{
    Map *used = &writer->module->used;
    return writer->place.branch ? !map_get(used, name) : map_add(writer->scratch, used, name);
}

void write_uses(StepWriter *writer, Tokens expression)
{
    if (!writer->module || !writer->runs.sure || has_branches(expression))
        return;
    for (Tokens rest = expression; rest.end - rest.begin > 2 && !writer_is_full(writer);) {
        const Token *token = rest.begin;
        bool is_head = token->kind == TOKEN_NAME && token_is_sign(token + 1, '.') &&
                       (token == expression.begin || !token_is_sign(token - 1, '.'));
        if (!is_head || !token_is_name(token) || !is_imported(writer, token)) {
            rest.begin++;
            continue;
        }
        const char *name = take_dotted_name(writer->scratch, &rest);
        if (is_first_use(writer, name))
            write_step(writer, STEP_USE, str_copy(writer->arena, name), (Strings){0});
    }
}

// `str | None`, which Python evaluates only from 3.10 on. Other classes may define the operator.
static bool has_union(Tokens annotation)
{
    for (const Token *token = annotation.begin + 1; token + 2 < annotation.end; token++)
        if (token_is_sign(token + 1, '|') && token_is(token + 2, "None") &&
            !token_is_sign(token - 1, '.') &&
            (token_is(token, "str") || token_is(token, "int") || token_is(token, "float") ||
             token_is(token, "bool")))
            return true;
    return false;
}

// From Python 3.14 on, an annotation is evaluated only when something asks for it.
static void write_annotation_uses(StepWriter *writer, Tokens annotation)
{
    if (!writer->module || writer->module->defers_annotations)
        return;
    if (has_union(annotation) && writer->runs.sure && is_first_use(writer, "|"))
        write_failure(writer, "TypeError", cases_before(10));
    Truth runs = writer->runs;
    writer->runs.sure &= cases_before(14);
    write_uses(writer, annotation);
    writer->runs = runs;
}

void write_signature_uses(StepWriter *writer, Tokens head)
{
    Tokens list = {find_outside_brackets(head, "("), head.end};
    if (list.begin == list.end || has_branches(list))
        return;
    list.end = find_outside_brackets(list, ")");
    write_annotation_uses(writer, (Tokens){list.end, head.end});
    for (list.begin++; list.begin < list.end;) {
        Tokens parameter = {list.begin, find_outside_brackets(list, ",")};
        const Token *sign = find_outside_brackets(parameter, "=");
        write_annotation_uses(writer, (Tokens){parameter.begin, sign});
        write_uses(writer, (Tokens){sign, parameter.end});
        list.begin = parameter.end + (parameter.end < list.end);
    }
}

static bool is_closing(const Token *token)
{
    return token_is_sign(token, ')') || token_is_sign(token, ']');
}

// The inside of the subscript or call that `tokens` begins with, which is then stepped over.
static Tokens take_brackets(Tokens *tokens)
{
    const Token *open = tokens->begin, *close = open + 1;
    while (close < tokens->end && close->depth > open->depth)
        close++;
    tokens->begin = close + (close < tokens->end);
    return (Tokens){open + 1, close};
}

static bool begins_with_bracket(Tokens tokens)
{
    return tokens.begin < tokens.end &&
           (token_is_sign(tokens.begin, '[') || token_is_sign(tokens.begin, '('));
}

// Each name in `a, (b, c)`, `self.d` or `e[1]` gets the words. The target `f().g` is named ".g".
static void write_targets(StepWriter *writer, Tokens targets, Strings words)
{
    const Token *first = targets.begin;
    for (size_t count = 0; targets.begin < targets.end && !writer_is_full(writer);) {
        const Token *token = targets.begin;
        bool is_attribute = token > first && token_is_sign(token, '.') && is_closing(token - 1);
        if (!token_is_name(token) && !is_attribute) {
            targets.begin++;
            continue;
        }
        const char *name = take_dotted_name(writer->arena, &targets);
        Strings own = count++ < MAX_TARGETS_WITH_WORDS ? words : (Strings){0};
        bool is_item = begins_with_bracket(targets);
        while (begins_with_bracket(targets)) {
            Tokens key = take_brackets(&targets);
            if (str_ends(name, "sys.modules") || str_equal(name, "modules"))
                own = expression_words(writer->arena, key);
            else if (str_equal(name, "globals"))
                own =
                    key.end - key.begin == 1 ? expression_words(writer->arena, key) : (Strings){0};
        }
        write_step(writer, STEP_ASSIGN, name, own);
        writer->steps->items[writer->steps->count - 1].is_item = is_item;
    }
}

static Strings words_if_run(StepWriter *writer, Tokens value)
{
    return may_run(writer) ? expression_words(writer->arena, value) : (Strings){0};
}

void write_captures(StepWriter *writer, Tokens head, bool binds_all)
{
    for (const Token *token = head.begin; token + 1 < head.end && !binds_all; token++) {
        if (!token_is(token, "as"))
            continue;
        Tokens target = {token + 1, head.end};
        target.end = find_outside_brackets(target, ",");
        write_targets(writer, target, (Strings){0});
        token = target.end - 1;
    }
    for (const Token *token = head.begin; token < head.end && binds_all; token++)
        write_targets(writer, (Tokens){token, token + 1}, (Strings){0});
}

// The variables of `(name := value)`, and of `[load(name) for name in names]`.
static void write_inner_bindings(StepWriter *writer, Tokens expression)
{
    int loops_left = 4;
    for (const Token *token = expression.begin; token + 1 < expression.end; token++) {
        if (token_is(token + 1, ":="))
            write_targets(writer, (Tokens){token, token + 1}, (Strings){0});
        if (!token_is(token, "for") || !loops_left)
            continue;
        Tokens head = {token + 1, expression.end};
        const Token *in = find_outside_brackets(head, "in");
        if (in < head.end)
            write_targets(writer, (Tokens){head.begin, in},
                          words_if_run(writer, (Tokens){in + 1, head.end}));
        loops_left--;
    }
}

static void write_calls(StepWriter *writer, Tokens expression, bool is_statement)
{
    if (!may_run(writer))
        return;
    write_inner_bindings(writer, expression);
    PythonStep place = next_step(writer, STEP_CALL);
    place.is_statement = is_statement;
    expression_calls(writer->arena, writer->scratch, expression, place, writer->steps);
}

void write_expression(StepWriter *writer, Tokens expression)
{
    write_uses(writer, expression);
    write_calls(writer, expression, false);
}

void write_loop_variables(StepWriter *writer, Tokens head)
{
    const Token *in = find_outside_brackets(head, "in");
    if (in == head.end)
        return;
    write_expression(writer, (Tokens){in + 1, head.end});
    write_targets(writer, (Tokens){head.begin, in},
                  words_if_run(writer, (Tokens){in + 1, head.end}));
}

// The last `=` or `+=` outside brackets and before any lambda, or NULL.
static const Token *last_assignment_sign(Tokens statement)
{
    const Token *last = NULL;
    for (const Token *token = statement.begin; token < statement.end; token++) {
        if (token->depth)
            continue;
        if (token_is(token, "lambda"))
            break;
        last = token_is_sign(token, '=') || token_is(token, "+=") ? token : last;
    }
    return last;
}

// A bare annotation counts as a binding: it often declares a name that is set from elsewhere.
static void write_assignment(StepWriter *writer, Tokens targets, Tokens value)
{
    const Token *colon = find_outside_brackets(targets, ":");
    bool is_lazy = token_is(targets.begin, "type") && targets.end - targets.begin > 1 &&
                   targets.begin[1].kind == TOKEN_NAME;
    if (!is_lazy)
        write_uses(writer, value);
    write_annotation_uses(writer, (Tokens){colon, targets.end});
    write_calls(writer, (Tokens){targets.begin, value.end}, false);
    writer->place.is_probe = colon == targets.begin + 1 && is_module_probe(value);
    if (!token_is(targets.begin, "__all__"))
        write_targets(writer, (Tokens){targets.begin + is_lazy, colon},
                      words_if_run(writer, value));
    writer->place.is_probe = false;
}

static bool extends_a_list(Tokens statement)
{
    return statement.end - statement.begin > 3 && token_is_sign(statement.begin + 1, '.') &&
           !token_is(statement.begin, "__all__") &&
           (token_is(statement.begin + 2, "append") || token_is(statement.begin + 2, "extend") ||
            token_is(statement.begin + 2, "insert"));
}

static void write_other_statement(StepWriter *writer, Tokens statement)
{
    const Token *first = statement.begin, *end = statement.end;
    const Token *sign = last_assignment_sign(statement);
    if (sign || (end - first > 2 && token_is_sign(first + 1, ':'))) {
        write_assignment(writer, (Tokens){first, sign ? sign : end},
                         (Tokens){sign ? sign + 1 : end, end});
        return;
    }
    if (token_is(first, "assert")) { // its message is made only if it fails
        write_calls(writer, (Tokens){first, find_outside_brackets(statement, ",")}, false);
        return;
    }
    if (!token_is(first, "del"))
        write_uses(writer, statement);
    write_calls(writer, statement, true);
    if (extends_a_list(statement))
        write_targets(writer, (Tokens){first, first + 1},
                      words_if_run(writer, (Tokens){first + 3, end}));
}

static bool ends_the_program(Tokens statement)
{
    const Token *first = statement.begin;
    ptrdiff_t name = token_is(first, "sys") ? 2 : 0;
    return statement.end - first > name + 1 && token_is(first + name, "exit") &&
           token_is_sign(first + name + 1, '(');
}

static void write_leaving(StepWriter *writer, const Token *keyword, Tokens value)
{
    write_calls(writer, value, false);
    if (may_run(writer) && value.begin < value.end) {
        write_step(writer, STEP_RETURN, "", expression_words(writer->arena, value));
        writer->steps->items[writer->steps->count - 1].is_probe = is_module_probe(value);
    }
    if (writer->runs.possible)
        note_leaving(writer, token_is(keyword, "return"));
}

static void write_raise(StepWriter *writer, Tokens value)
{
    const char *exception = take_dotted_name(writer->arena, &value);
    const Token *table = value.begin + 1;
    bool has_table = value.end - value.begin > 4 && token_is_sign(table + 1, '[') &&
                     token_is_sign(table + 3, ']');
    write_step(writer, STEP_RAISE, exception,
               has_table ? expression_words(writer->arena, (Tokens){table, table + 1})
                         : (Strings){0});
}

static void write_statement(StepWriter *writer, Tokens statement)
{
    const Token *first = statement.begin;
    Tokens rest = {first + 1, statement.end};
    writer->ends_by_raising = token_is(first, "raise");
    if (token_is(first, "import")) {
        write_imports(writer, rest, NULL);
    } else if (token_is(first, "from")) {
        const char *module = take_dotted_name(writer->arena, &rest);
        if (rest.begin < rest.end && token_is(rest.begin, "import"))
            write_imports(writer, (Tokens){rest.begin + 1, rest.end}, module);
    } else if (token_is(first, "raise") || ends_the_program(statement)) {
        writer->raises |= !writer->may_leave;
        if (token_is(first, "raise"))
            write_raise(writer, rest);
        else
            write_step(writer, STEP_RAISE, "SystemExit", (Strings){0});
    } else if (token_is(first, "return") || token_is(first, "break") ||
               token_is(first, "continue")) {
        write_leaving(writer, first, rest);
    } else if (token_is(first, "global")) {
        for (const Token *name = rest.begin; name < rest.end && may_run(writer); name++)
            if (name->kind == TOKEN_NAME)
                write_step(writer, STEP_GLOBAL, str_slice(writer->arena, name->text, name->length),
                           (Strings){0});
    } else if (first->kind != TOKEN_STRING && !token_is_sign(first, '@')) {
        write_other_statement(writer, statement);
    }
}

void write_statements(StepWriter *writer, Tokens line)
{
    while (line.begin < line.end && !writer_is_full(writer)) {
        const Token *end = line.begin;
        while (end < line.end && !token_is_sign(end, ';'))
            end++;
        if (end > line.begin)
            write_statement(writer, (Tokens){line.begin, end});
        note_statement(writer);
        line.begin = end + (end < line.end);
    }
}
