// The variables that shell scripts plainly set, read without running them.
#include <string.h>

#include "archive/readers.h"
#include "base/budget.h"
#include "base/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define WORD_ENDS " \t\r\n;&|()<>"

enum { MAX_NESTING = 8, MAX_VALUE_BYTES = 128 << 10 }; // Linux's limit on one variable

typedef struct {
    const char *value;
    bool is_exported;
    bool is_in_doubt; // a command that was not followed may have set it
} Variable;

typedef struct {
    ShellSettings *settings;
    const char *at;
    bool is_plain;   // the word so far needs no command to be run
    bool uses_doubt; // it holds the value of a variable that is in doubt
} Scanner;

static void scan_text(Scanner *scanner, const char *ends, int depth, Text *text);

static void add_value(Scanner *scanner, Text *text, const char *value)
{
    scanner->is_plain &= text->length + strlen(value) <= MAX_VALUE_BYTES &&
                         budget_spend(text->arena, 4 * strlen(value));
    if (scanner->is_plain)
        text_add_bytes(text, value, strlen(value));
}

// What follows a "$".
static void scan_expansion(Scanner *scanner, int depth, Text *text)
{
    Arena *arena = text->arena;
    bool has_braces = *scanner->at == '{';
    scanner->at += has_braces;
    const char *name = str_slice(arena, scanner->at, strspn(scanner->at, NAME_CHARACTERS));
    const Variable *variable = map_get(&scanner->settings->variables, name);
    const char *value = variable ? variable->value : NULL;
    scanner->at += strlen(name);
    scanner->is_plain &= *name != '\0';
    scanner->uses_doubt |= variable && variable->is_in_doubt;
    if (has_braces && *scanner->at != '}') {
        bool has_colon = *scanner->at == ':';
        bool is_set = value && (*value || !has_colon);
        char operation = scanner->at[has_colon];
        scanner->at += has_colon + (operation != '\0');
        Text word = {.arena = arena};
        scan_text(scanner, "}", depth + 1, &word);
        scanner->is_plain &= operation == '-' || operation == '+';
        value = is_set == (operation == '+') ? text_string(&word) : value;
    }
    scanner->at += has_braces && *scanner->at == '}';
    add_value(scanner, text, value ? value : "");
}

// Up to one of `ends` that is not quoted.
static void scan_text(Scanner *scanner, const char *ends, int depth, Text *text)
{
    bool is_quoted = str_equal(ends, "\"");
    scanner->is_plain &= depth < MAX_NESTING;
    while (depth < MAX_NESTING && *scanner->at && !strchr(ends, *scanner->at)) {
        const char *start = scanner->at++;
        if (*start == '$') {
            scan_expansion(scanner, depth, text);
        } else if (*start == '"') {
            scan_text(scanner, "\"", depth + 1, text);
            scanner->at += *scanner->at == '"';
        } else if (*start == '\'' && !is_quoted) {
            size_t length = strcspn(scanner->at, "'");
            text_add_bytes(text, scanner->at, length);
            scanner->at += length + (scanner->at[length] != '\0');
        } else if (*start == '\\' && start[1] && (!is_quoted || strchr("$`\"\\\n", start[1]))) {
            text_add_bytes(text, scanner->at, start[1] != '\n');
            scanner->at++;
        } else {
            scanner->is_plain &= *start != '`';
            text_add_bytes(text, start, 1);
        }
    }
}

// The words of one command. `is_plain` is left as that of them all.
static Strings scan_command(Scanner *scanner)
{
    Arena *arena = scanner->settings->arena;
    Strings words = {0};
    scanner->is_plain = true;
    scanner->uses_doubt = false;
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\r");
        if (*scanner->at == '#')
            scanner->at += strcspn(scanner->at, "\n");
        if (!*scanner->at || strchr(WORD_ENDS, *scanner->at))
            return words;
        Text word = {.arena = arena};
        scan_text(scanner, WORD_ENDS, 0, &word);
        if (word.length)
            PUSH(arena, &words, text_string(&word));
    }
}

static bool matches(const char *glob, const char *text)
{
    return safe_fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

static bool is_assignment(const char *word)
{
    return *word != '=' && word[strspn(word, NAME_CHARACTERS)] == '=';
}

// `word` begins with its name.
static Variable *variable_of(ShellSettings *settings, const char *word)
{
    Arena *arena = settings->arena;
    const char *name = str_slice(arena, word, strspn(word, NAME_CHARACTERS));
    Variable *variable = map_get(&settings->variables, name);
    if (!variable) {
        map_put(arena, &settings->variables, name, variable = NEW(arena, Variable));
        PUSH(arena, &settings->names, name);
    }
    return variable;
}

static void assign(ShellSettings *settings, const char *word, bool exports)
{
    Variable *variable = variable_of(settings, word);
    variable->value = is_assignment(word) ? strchr(word, '=') + 1 : variable->value;
    variable->is_exported |= exports;
}

// False if the command is of another kind.
static bool follow(ShellSettings *settings, const Strings *words)
{
    bool exports = str_equal(words->items[0], "export"),
         unsets = str_equal(words->items[0], "unset");
    for (size_t i = 0; !exports && !unsets && i < words->count; i++)
        if (!is_assignment(words->items[i]))
            return false;
    for (size_t i = exports || unsets; i < words->count; i++) {
        Variable *variable = map_get(&settings->variables, words->items[i]);
        if (!unsets)
            assign(settings, words->items[i], exports);
        else if (variable)
            *variable = (Variable){0};
    }
    return true;
}

static bool may_move_libraries(const Strings *words)
{
    EACH (word, words)
        if (str_starts(*word, "LD_LIBRARY_PATH=") || str_starts(*word, "LD_PRELOAD=") ||
            str_starts(*word, "PYTHONPATH="))
            return true;
    size_t first = words->count > 1 && matches("@(then|else|do|{)", words->items[0]);
    return matches("@(.|source|eval|module|ml|spack|conda|mamba|micromamba)", words->items[first]);
}

static void note_doubt(ShellSettings *settings, const Strings *words, const char *line)
{
    Arena *arena = settings->arena;
    EACH (word, words)
        if (is_assignment(*word))
            variable_of(settings, *word)->is_in_doubt = true;
    if (!settings->unfollowed && may_move_libraries(words))
        settings->unfollowed = str_trim(arena, str_slice(arena, line, strcspn(line, "\n")));
}

void shell_settings_read(ShellSettings *settings, const char *script)
{
    Scanner scanner = {settings, script};
    int depth = 0;
    for (bool is_chained = false; *scanner.at && budget_spend(settings->arena, BUDGET_ITEM / 4);) {
        const char *start = scanner.at;
        Strings words = scan_command(&scanner);
        const char *end = scanner.at;
        scanner.at += *scanner.at != '\0';
        for (size_t i = 0; i < MIN(words.count, 2); i++) // as in "else if" and "do {"
            depth += i == 0 || matches("@(then|else|do|function)", words.items[0])
                         ? matches("@(if|case|for|while|until|{)", words.items[i]) -
                               matches("@(fi|esac|done|})", words.items[i])
                         : 0;
        bool is_sure = scanner.is_plain && depth <= 0 && !is_chained && *end != '(';
        if (words.count && (!(is_sure && follow(settings, &words)) || scanner.uses_doubt))
            note_doubt(settings, &words, start);
        is_chained = *end == '&' || *end == '|' || *end == '(' || (is_chained && !words.count);
    }
}

Strings shell_settings_exported(const ShellSettings *settings)
{
    Strings exported = {0};
    EACH (name, &settings->names) {
        const Variable *variable = map_get(&settings->variables, *name);
        if (variable->is_exported && variable->value)
            PUSH(settings->arena, &exported,
                 str_format(settings->arena, "%s=%s", *name, variable->value));
    }
    return exported;
}
