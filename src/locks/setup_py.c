// Reads the requirements in a setup.py, without running it. Lists, sums of lists and a single
// requirements file are read exactly. For anything else, the visible requirements are taken and a
// gap is noted.
#include <string.h>

#include "base/path.h"
#include "base/python_packaging.h"
#include "io/folder.h"
#include "locks/project.h"
#include "python/tokens.h"
#include "tables/python_packages.h"

enum { MAX_BYTES = 1 << 20, MAX_STEPS = 1 << 20 };

// One place that gives a name its value, or adds to it.
typedef struct {
    const char *key; // of `extras["gpu"] = ...`; may be NULL
    Tokens value;
    bool is_conditional; // it is indented, so it may not run
    bool is_function;
    bool is_addition; // by `+=`, append() or the like
} Definition;

typedef VEC(Definition) Definitions;

typedef struct {
    Reading *reading;
    Project *project;
    const char *path, *text;
    Map definitions; // by name
    Map spelled;     // each listed requirement by its name, for Hugging Face's `deps["torch"]`
    Map arguments;   // the Tokens of each keyword argument of setup()
    bool has_unpacked_arguments; // setup(**settings)
    size_t steps;
} Script;

// What one expression leads to.
typedef struct {
    Strings lines, files;
    bool is_computed;
    bool is_sum;                    // of several lists
    bool is_in_call[UINT8_MAX + 2]; // of the brackets that are open, by depth
    Map seen;
    Definitions due;
} Found;

static const char *text_of(Arena *arena, const Token *token)
{
    return str_slice(arena, token->text, token->length);
}

// NULL for another token, and for an f-string.
static const char *string_of(Arena *arena, const Token *token)
{
    size_t prefix = token->kind == TOKEN_STRING ? strspn(token->text, "rRuU") : 0;
    if (token->kind != TOKEN_STRING || !strchr("\"'", token->text[prefix]) ||
        token->length < prefix + 2)
        return NULL;
    return str_slice(arena, token->text + prefix + 1, token->length - prefix - 2);
}

static bool has_sign(Tokens tokens, const Token *token, const char *signs)
{
    return token >= tokens.begin && token < tokens.end && token->kind == TOKEN_OPERATOR &&
           token->length == 1 && strchr(signs, *token->text);
}

// From `start` to the comma or bracket that ends it.
static Tokens expression_at(Tokens tokens, const Token *start)
{
    const Token *end = start;
    while (end < tokens.end && end->depth >= start->depth &&
           !(end->depth == start->depth && has_sign(tokens, end, ",")))
        end++;
    return (Tokens){start, end};
}

static void define(Script *script, const Token *name, Definition definition)
{
    Arena *arena = script->reading->arena;
    const char *key = text_of(arena, name);
    if (!map_get(&script->definitions, key))
        map_put(arena, &script->definitions, key, NEW(arena, Definitions));
    Definitions *list = map_get(&script->definitions, key);
    PUSH(arena, list, definition);
}

static void note_definition(Script *script, Tokens line, bool is_indented)
{
    const Token *first = line.begin, *at = first + 1;
    Definition definition = {.is_conditional = is_indented};
    if (token_is(first, "with") && line.end - first > 3 && token_is(line.end - 3, "as"))
        define(script, line.end - 2, (Definition){.value = {first + 1, line.end - 3}});
    if (first->kind != TOKEN_NAME || line.end - first < 3)
        return;
    if (token_is(first, "for"))
        define(script, at, (Definition){.value = {first + 2, line.end}, true});
    if (has_sign(line, at, "[") && has_sign(line, at + 2, "]")) {
        definition.key = string_of(script->reading->arena, at + 1);
        at += 3;
    }
    for (bool is_annotated = has_sign(line, at, ":");
         is_annotated && at < line.end && !token_is(at, "=");)
        at++;
    if (line.end - at > 1 && (token_is(at, "=") || token_is(at, "+=")))
        definition.value = (Tokens){at + 1, line.end};
    else if (line.end - at > 2 && has_sign(line, at, ".") && has_sign(line, at + 2, "(") &&
             glob_matches("@(append|extend|insert|add|update)",
                          text_of(script->reading->arena, at + 1)))
        definition.value = (Tokens){at + 2, line.end};
    definition.is_addition = at < line.end && !token_is(at, "=");
    if (definition.value.begin)
        define(script, first, definition);
    if (definition.value.begin && definition.key && glob_matches("*_require?(s)", definition.key))
        map_put(script->reading->arena, &script->arguments, definition.key,
                arena_copy(script->reading->arena, &definition.value, sizeof definition.value));
}

// `add_cuda(packages)` and `packages.remove("torch")` may change a list in ways that are not read.
static void note_unread_changes(Script *script, Tokens line)
{
    const Token *first = line.begin;
    Definition unread = {.value = {first, first}, .is_conditional = true};
    if (first->kind != TOKEN_NAME || !has_sign(line, line.end - 1, ")"))
        return;
    if (has_sign(line, first + 1, ".") && line.end - first > 2 &&
        glob_matches("@(remove|pop|clear)", text_of(script->reading->arena, first + 2)))
        define(script, first, unread);
    if (!has_sign(line, first + 1, "(") || token_is(first, "setup") || token_is(first, "print"))
        return;
    for (const Token *token = first + 2; token < line.end; token++)
        if (token->kind == TOKEN_NAME && token->depth == 1 && has_sign(line, token - 1, "(,") &&
            has_sign(line, token + 1, "),"))
            define(script, token, unread);
}

// One line may hold several statements, as in `if linux: packages.append("triton")`.
static void note_statements(Script *script, Tokens line, bool is_indented)
{
    bool is_compound = glob_matches("@(if|elif|else|for|while|try|except|finally|with)",
                                    text_of(script->reading->arena, line.begin));
    for (const Token *start = line.begin, *at = start; at < line.end; at++) {
        bool is_end = !at->depth && has_sign(line, at, is_compound ? ":;" : ";");
        if (!is_end && at + 1 < line.end)
            continue;
        Tokens statement = {start, is_end && token_is(at, ";") ? at : at + 1};
        if (statement.end - statement.begin > 1) {
            note_definition(script, statement, is_indented || (is_compound && start > line.begin));
            note_unread_changes(script, statement);
        }
        start = at + 1;
    }
}

static bool is_listed(Tokens tokens, const Token *token)
{
    return has_sign(tokens, token - 1, "[(,") && has_sign(tokens, token + 1, "]),");
}

static void note_arguments_and_strings(Script *script, Tokens line, bool is_setup)
{
    Arena *arena = script->reading->arena;
    for (const Token *token = line.begin; token + 2 < line.end; token++) {
        const char *string = is_listed(line, token) ? string_of(arena, token) : NULL;
        PythonRequirement requirement;
        if (string && python_requirement_parse(arena, string, &requirement) &&
            *requirement.specifiers)
            map_put(arena, &script->spelled, python_name_normalise(arena, requirement.name),
                    string);
        script->has_unpacked_arguments |=
            is_setup && token->depth == 1 && *token->text == '*' && has_sign(line, token - 1, "(,");
        // A keyword argument, or the same in a dictionary that is passed with **.
        const char *keyword = token->depth && token_is(token + 1, "=")   ? text_of(arena, token)
                              : token->depth && token_is(token + 1, ":") ? string_of(arena, token)
                                                                         : NULL;
        if (keyword &&
            (glob_matches("*_require?(s)", keyword) || (is_setup && token->depth == 1))) {
            Tokens value = expression_at(line, token + 2);
            map_put(arena, &script->arguments, keyword, arena_copy(arena, &value, sizeof value));
        }
    }
}

static void index_script(Script *script, const SplitSource *source)
{
    Arena *arena = script->reading->arena;
    const Token *function = NULL; // the function whose body the line is in
    EACH (line, &source->lines) {
        Tokens tokens = tokenize_line(arena, line, SIZE_MAX);
        if (tokens.end - tokens.begin < 2)
            continue;
        if (!line->indent)
            function = token_is(tokens.begin, "def") ? tokens.begin + 1 : NULL;
        if (function && line->indent && token_is(tokens.begin, "return"))
            define(script, function,
                   (Definition){.value = {tokens.begin + 1, tokens.end}, true, true});
        note_statements(script, tokens, line->indent != 0);
        note_arguments_and_strings(script, tokens,
                                   token_is(tokens.begin, "setup") ||
                                       token_is(tokens.begin, "setuptools"));
    }
}

static const char *requirements_file(const Script *script, const char *name)
{
    static const char *const folders[] = {".", "requirements"};
    Arena *arena = script->reading->arena;
    EACH_ROW (folder, folders) {
        const char *path =
            path_tidy(arena, str_format(arena, "%s/%s/%s", script->project->folder, *folder, name));
        if (glob_matches(
                "*req*.@(txt|in)",
                path + MIN(strlen(path), strlen(path_tidy(arena, script->project->folder)) - 1)) &&
            has_file_at(arena, path))
            return path;
    }
    return NULL;
}

// Whether an opening bracket belongs to a call or a subscript, and not to a list.
static bool opens_call(Tokens tokens, const Token *open)
{
    return open > tokens.begin && (has_sign(tokens, open - 1, ")]") ||
                                   (open[-1].kind == TOKEN_NAME && !token_is(open - 1, "else") &&
                                    !token_is(open - 1, "in")));
}

static void take_string(Script *script, Tokens tokens, const Token *token, Found *found)
{
    Arena *arena = script->reading->arena;
    const char *string = string_of(arena, token),
               *file = string ? requirements_file(script, string) : NULL;
    PythonRequirement requirement;
    if (file) {
        strings_add_new(arena, &found->files, file);
    } else if (!string || !is_listed(tokens, token) ||
               !python_requirement_parse(arena, string, &requirement)) {
        found->is_computed = true;
    } else if (!found->is_in_call[token->depth]) {
        PUSH(arena, &found->lines, string);
    } else {
        const char *name = python_name_normalise(arena, requirement.name),
                   *spelled = map_get(&script->spelled, name);
        if (spelled || leads_to_gpu_code(name, &requirement.extras))
            PUSH(arena, &found->lines, spelled ? spelled : string);
        found->is_computed = true;
    }
}

// Returns the last token that it used.
static const Token *take_name(Script *script, Tokens tokens, const Token *token, Found *found)
{
    Arena *arena = script->reading->arena;
    const char *name = text_of(arena, token);
    const Definitions *list =
        has_sign(tokens, token - 1, ".") ? NULL : map_get(&script->definitions, name);
    const char *key = has_sign(tokens, token + 1, "[") && has_sign(tokens, token + 3, "]")
                          ? string_of(arena, token + 2)
                          : NULL;
    bool has_key = false;
    found->is_computed |= !list;
    // `deps["torch"]` is one item, so the whole of `deps` is not followed.
    bool is_lookup = key || (has_sign(tokens, token + 1, "[(") && token + 2 < tokens.end &&
                             token[2].kind == TOKEN_NAME && token_is(token, "deps"));
    for (size_t i = 0; list && i < list->count; i++) {
        const Definition *definition = &list->items[i];
        if (is_lookup && (!key || !str_equal(definition->key, key)))
            continue;
        has_key = is_lookup;
        if (map_add(arena, &found->seen, str_address(arena, definition)))
            PUSH(arena, &found->due, *definition);
    }
    script->steps += list ? list->count : 0;
    return has_key ? token + 3 : token;
}

static Found evaluate(Script *script, Definition start)
{
    Found found = {0};
    PUSH(script->reading->arena, &found.due, start);
    for (size_t i = 0; i < found.due.count; i++) {
        Tokens tokens = found.due.items[i].value;
        found.is_computed |= found.due.items[i].is_conditional;
        found.is_sum |= found.due.items[i].is_addition && !found.due.items[i].is_conditional;
        for (const Token *token = tokens.begin; token < tokens.end && ++script->steps < MAX_STEPS;
             token++) {
            found.is_sum |=
                has_sign(tokens, token, "+") && token->depth == tokens.begin->depth &&
                (!i || has_sign(tokens, token - 1, "]") || has_sign(tokens, token + 1, "["));
            if (has_sign(tokens, token, "([{"))
                found.is_in_call[token->depth + 1] = opens_call(tokens, token);
            else if (token->kind == TOKEN_STRING)
                take_string(script, tokens, token, &found);
            else if (token->kind == TOKEN_NAME)
                token = take_name(script, tokens, token, &found);
        }
    }
    return found;
}

// A computed list may pin one package differently in several branches. Then none of the pins is
// kept.
static void drop_rival_pins(Arena *arena, LockedPackages *packages)
{
    Map firsts = {0};
    EACH (package, packages) {
        LockedPackage *first = map_get(&firsts, package->name);
        if (!first) {
            map_put(arena, &firsts, package->name, package);
        } else if (!str_equal(first->specifiers, package->specifiers) && !package->marker &&
                   !first->marker) {
            first->version = package->version = NULL;
            first->specifiers = package->specifiers = "";
        }
    }
}

static const Error *read_section(Script *script, const char *extra, Definition definition)
{
    Arena *arena = script->reading->arena;
    if (script->project->sections.count > LOCK_MAX_FILES)
        return error_new(arena, ERROR_LIMIT, "%s: has more than %d extras", script->path,
                         LOCK_MAX_FILES);
    Lock *part = &project_section(arena, script->project, extra, false)->part;
    Found found = evaluate(script, definition);
    if (script->steps >= MAX_STEPS)
        return error_new(arena, ERROR_LIMIT, "%s: takes more than %d steps to read", script->path,
                         MAX_STEPS);
    // A setup.py may parse its requirements file in its own way, so an error here is only a gap.
    const Error *error =
        found.files.count == 1
            ? read_requirements_file(script->reading, part, found.files.items[0], ROLE_REQUIREMENT)
            : NULL;
    if (error && error->code == ERROR_LIMIT)
        return error;
    if (error)
        PUSH(arena, &part->gaps, error->message);
    // Code that parses a requirements file has string lists of its own, which are not requirements.
    bool reads_one_file = found.files.count == 1 && !found.is_sum;
    EACH (line, &found.lines) {
        Place place = place_of_text(script->path, script->text, *line);
        LockedPackage package;
        if (!parse_requirement(arena, script->project->folder, *line, &package) ||
            (found.files.count && !(package.specifiers && *package.specifiers) &&
             !leads_to_gpu_code(package.name, &package.extras)))
            continue;
        reads_one_file = false;
        TRY(add_package(script->reading, part, &place, package));
    }
    if (found.is_computed && !reads_one_file) {
        drop_rival_pins(arena, &part->packages);
        strings_add_new(
            arena, &part->gaps,
            str_format(arena, "%s computes its requirements, and was not run", script->path));
    }
    return NULL;
}

// {"gpu": [...]} or dict(gpu=[...])
static const Error *read_extras_table(Script *script, Definition table)
{
    Arena *arena = script->reading->arena;
    Tokens tokens = table.value;
    int depth = tokens.begin->depth + 1 + has_sign(tokens, tokens.begin, "(");
    for (const Token *token = tokens.begin; token + 2 < tokens.end; token++) {
        const char *name = token->depth != depth      ? NULL
                           : token_is(token + 1, ":") ? string_of(arena, token)
                           : token_is(token + 1, "=") ? text_of(arena, token)
                                                      : NULL;
        // setuptools always installs the extras "" and ":MARKER". The marker is not evaluated.
        bool has_marker = name && *name == ':';
        if (name)
            TRY(read_section(script, *name && !has_marker ? name : NULL,
                             (Definition){.value = expression_at(tokens, token + 2),
                                          table.is_conditional || has_marker}));
    }
    return NULL;
}

static const Error *read_extras(Script *script, Tokens value)
{
    const Definitions *list =
        map_get(&script->definitions, text_of(script->reading->arena, value.begin));
    if (!list)
        return read_extras_table(script, (Definition){.value = value});
    EACH (definition, list)
        TRY(definition->key ? read_section(script, definition->key, *definition)
                            : read_extras_table(script, *definition));
    return NULL;
}

static const char *string_argument(const Script *script, const char *keyword)
{
    const Tokens *value = map_get(&script->arguments, keyword);
    return value && value->end - value->begin == 1 ? string_of(script->reading->arena, value->begin)
                                                   : NULL;
}

const Error *read_setup_py(Reading *reading, Project *project, const char *path, const char *text)
{
    Arena *arena = reading->arena;
    if (strlen(text) > MAX_BYTES)
        return error_new(arena, ERROR_LIMIT, "%s: is larger than %d MiB", path, MAX_BYTES >> 20);
    SplitSource source = split_python(arena, text, strlen(text));
    if (source.is_broken)
        return error_new(arena, ERROR_DAMAGED, "%s: is not valid Python, after line %u", path,
                         source.lines.count ? source.lines.items[source.lines.count - 1].number
                                            : 0);
    Script script = {reading, project, path, text};
    index_script(&script, &source);
    const char *name = string_argument(&script, "name"),
               *python = string_argument(&script, "python_requires");
    if (name && !project->name)
        project->name = python_name_normalise(arena, name);
    if (python && !project->requires_python && python_specifiers_are_valid(python))
        project->requires_python = python;
    const Tokens *required = map_get(&script.arguments, "install_requires");
    const Tokens *extras = map_get(&script.arguments, "extras_require");
    if (required && !project->has_dependencies)
        TRY(read_section(&script, NULL, (Definition){.value = *required}));
    else if (script.has_unpacked_arguments && !project->has_dependencies)
        TRY(read_section(&script, NULL, (Definition){.is_conditional = true}));
    project->has_dependencies |= required != NULL;
    return extras && extras->begin < extras->end ? read_extras(&script, *extras) : NULL;
}
