#include "python/guards.h"

#include "base/text.h"
#include "base/version.h"
#include "python/expression.h"

enum { MAX_CONDITION_TOKENS = 64 };

enum { MAX_TEST_BYTES = 128 };

// Joins the tokens, with ' for quotes of both kinds. False if they are too long.
static bool join_tokens(Tokens tokens, char text[MAX_TEST_BYTES])
{
    char *at = text;
    for (const Token *token = tokens.begin; token < tokens.end; token++) {
        if (token->length >= MAX_TEST_BYTES - (size_t)(at - text))
            return false;
        at = mempcpy(at, token->text, token->length);
    }
    *at = '\0';
    for (at = text; (at = strchr(at, '"'));)
        *at = '\'';
    return true;
}

static bool reads_like(Tokens tokens, const char *glob, int flags)
{
    char text[MAX_TEST_BYTES];
    return join_tokens(tokens, text) && safe_fnmatch(glob, text, FNM_EXTMATCH | flags) == 0;
}

// Compares the `length` parts of Python 3.`minor` that begin at part `first` with `wanted`, as
// Python compares tuples. False if the answer depends on the patch release.
static bool compare_release(unsigned minor, size_t first, size_t length, Version wanted, int *order)
{
    const unsigned own[] = {3, minor};
    *order = 0;
    for (size_t i = 0; !*order && i < MIN(length, wanted.count); i++) {
        if (first + i < COUNT(own))
            *order = (own[first + i] > wanted.part[i]) - (own[first + i] < wanted.part[i]);
        else if (wanted.part[i] || length <= wanted.count)
            return false;
    }
    *order = *order ? *order : (length > wanted.count) - (length < wanted.count);
    return true;
}

// `text` follows "version_info": ">=(3,9)", "[:2]<(3,11)" or ".major==3".
static Truth release_truth(char *text)
{
    static const struct {
        const char *selector;
        size_t first, length;
    } parts[] = {{"[:2]", 0, 2},   {"[0:2]", 0, 2}, {"[:3]", 0, 3},   {"[0]", 0, 1},
                 {".major", 0, 1}, {"[1]", 1, 1},   {".minor", 1, 1}, {"", 0, 5}};
    size_t row = 0;
    while (!str_starts(text, parts[row].selector))
        row++;
    char *sign = text + strlen(parts[row].selector), *value = sign + strspn(sign, "<>=!");
    const char *form = parts[row].length == 1 ? "+([0-9])" : "[(]+([0-9]),*([0-9,])[)]";
    if (value == sign || safe_fnmatch(form, value, FNM_EXTMATCH) != 0)
        return TRUTH_MAYBE;
    for (char *comma = value; (comma = strchr(comma, ','));)
        *comma = '.';
    Version wanted = version_scan(value + (*value == '('), NULL);
    Truth truth = TRUTH_NEVER;
    for (unsigned minor = FIRST_MINOR; minor < FIRST_MINOR + MINOR_COUNT; minor++) {
        int order;
        bool is_known = compare_release(minor, parts[row].first, parts[row].length, wanted, &order);
        bool holds = *sign == '!' ? order != 0
                     : order      ? *sign == (order < 0 ? '<' : '>')
                                  : sign[1] == '=';
        ImportCases cases = cases_of(minor, false) | cases_of(minor, true);
        truth.sure |= is_known && holds ? cases : 0;
        truth.possible |= !is_known || holds ? cases : 0;
    }
    return truth;
}

#define SYSTEM "*(_)@(sys.platform|os.name|platform.system[(][)]?(.lower[(][)]))"
#define OTHERS "'@(win|win32|[Ww]indows|nt|[Dd]arwin|cygwin|[Jj]ava|[Ee]mscripten|wasi)'"
#define IS(names) SYSTEM "@(==" names "|.startswith[(]" names "[)])"
// sys.platform, os.name and platform.system() each spell Linux differently.
#define LINUX(before, after)                                                                       \
    "*(_)@(@(sys.platform|platform.system[(][)].lower[(][)])" before "'linux'|os.name" before      \
    "'posix'|platform.system[(][)]" before "'Linux')" after

// A quick filter, since most conditions match no row of test_truth().
static bool may_be_known(Tokens test)
{
    bool may = test.end - test.begin == 1 && test.begin->length <= strlen("False") &&
               strchr("TF01", test.begin->text[0]);
    for (const Token *token = test.begin; token < test.end; token++)
        may |= token_is(token, "platform") || token_is(token, "name") ||
               token_is(token, "__name__") || token_is(token, "__package__") ||
               token_is(token, "version_info") ||
               memmem(token->text, token->length, "TYPE_CHECKING", strlen("TYPE_CHECKING"));
    return may;
}

static Truth test_truth(Tokens test)
{
    static const struct {
        const char *glob;
        ImportCases holds_in;
    } tests[] = {
        {"?(*.)?(_)TYPE_CHECKING", 0},
        {"@(False|0|__name__=='__main__')", 0},
        {"@(True|1)", ALL_CASES},
        {"@(__package__|'.'in__name__)", IN_A_PACKAGE}, // as SWIG's modules ask
        {IS(OTHERS), 0},
        {LINUX("==", ""), ALL_CASES},
        {LINUX(".startswith[(]", "[)]"), ALL_CASES},
        {SYSTEM "!=" OTHERS, ALL_CASES},
        {SYSTEM "in[[({]+(" OTHERS "?(,))[])}]", 0},
        {SYSTEM "notin[[({]+(" OTHERS "?(,))[])}]", ALL_CASES},
        {LINUX("!=", ""), 0},
    };
    char text[MAX_TEST_BYTES];
    if (!may_be_known(test) || !join_tokens(test, text))
        return TRUTH_MAYBE;
    char *name = text + strspn(text, "_");
    if (str_starts(name, "sys.version_info"))
        return release_truth(name + strlen("sys.version_info"));
    EACH_ROW (row, tests)
        if (safe_fnmatch(row->glob, text, FNM_EXTMATCH) == 0)
            return (Truth){row->holds_in, row->holds_in};
    return TRUTH_MAYBE;
}

static bool is_in_brackets(Tokens tokens)
{
    if (tokens.end - tokens.begin < 2 || !token_is_sign(tokens.begin, '('))
        return false;
    return find_outside_brackets(tokens, ")") == tokens.end - 1;
}

Truth condition_truth(Tokens condition)
{
    if (condition.begin >= condition.end ||
        condition.end - condition.begin > MAX_CONDITION_TOKENS ||
        find_outside_brackets(condition, "if") < condition.end)
        return TRUTH_MAYBE;
    const Token *either = find_outside_brackets(condition, "or");
    const Token *split = either < condition.end ? either : find_outside_brackets(condition, "and");
    if (split < condition.end) {
        Truth left = condition_truth((Tokens){condition.begin, split});
        Truth right = condition_truth((Tokens){split + 1, condition.end});
        return split == either ? truth_not(truth_and(truth_not(left), truth_not(right)))
                               : truth_and(left, right);
    }
    if (token_is(condition.begin, "not"))
        return truth_not(condition_truth((Tokens){condition.begin + 1, condition.end}));
    if (is_in_brackets(condition))
        return condition_truth((Tokens){condition.begin + 1, condition.end - 1});
    return test_truth(condition);
}

bool is_module_probe(Tokens value)
{
    enum { MOST_TOKENS = 14 };
    bool has_call = false;
    for (const Token *token = value.begin; token < MIN(value.end, value.begin + MOST_TOKENS);
         token++)
        has_call |= token_is(token, "find_spec");
    return has_call &&
           reads_like(
               value,
               "?(bool[(])?(?(importlib.)util.)find_spec[(]'+([A-Za-z0-9_])'[)]?(isnotNone)?([)])",
               0);
}

// A quick filter, since most conditions do not end as a test of a version does.
static bool may_test_version(Tokens test)
{
    if (test.end - test.begin < 3)
        return false;
    const Token *last = test.end - 1;
    if (token_is_sign(last, ')'))
        return last[-1].kind == TOKEN_NUMBER || last[-1].kind == TOKEN_STRING;
    return token_is(last - 1, ">=") || token_is(last - 1, "is");
}

#define NUMBER "+([0-9])"
#define DOTTED "*([A-Za-z_.])"

// The specifier for the releases at which a lower bound is sure to be met, or NULL. The bound's own
// minor release is left out, so that patch releases and pre-releases need no care.
static const char *releases_above_bound(Arena *arena, Tokens test, bool holds)
{
    char text[MAX_TEST_BYTES];
    if (!may_test_version(test) || !join_tokens(test, text))
        return NULL;
    if (!holds && test.end - test.begin == 3 &&
        (str_ends(text, "majorisNone") || str_ends(text, "versionisNone")))
        return ">=0";
    char *sign = strpbrk(text, "<>");
    if (!sign || *sign != (holds ? '>' : '<'))
        return NULL;
    char *bound = sign + strspn(sign, "<>="), *end;
    unsigned long major = strtoul(bound + strcspn(bound, "0123456789"), &end, 10);
    // speechbrain compares the two numbers one by one.
    if (reads_like(test, DOTTED "major>=" NUMBER "and" DOTTED "minor>=" NUMBER, 0))
        return str_format(arena, "==%lu.*,>=%lu.%lu", major, major,
                          strtoul(strrchr(text, '=') + 1, NULL, 10) + 1);
    const char *form = "@([(]" NUMBER ",+([0-9,])[)]|" DOTTED "[(]'" NUMBER ".+([0-9a-z.])'[)])";
    if (has_branches(test) || safe_fnmatch(form, bound, FNM_EXTMATCH) != 0)
        return NULL;
    return str_format(arena, ">=%lu.%lu", major, strtoul(end + 1, NULL, 10) + 1);
}

// `HAS_TRITON`, `is_triton_available()` or find_spec("triton"), which may be compared with None.
static PythonStep test_of_presence(Arena *arena, Tokens test, bool holds)
{
    const Token *is = find_outside_brackets(test, "is");
    if (is < test.end && !reads_like((Tokens){is, test.end}, "is?(not)None", 0))
        return (PythonStep){0};
    holds ^= is + 2 == test.end;
    test.end = is;
    PythonStep step = {.name = holds ? TEST_FOUND : TEST_ABSENT};
    if (is_module_probe(test)) {
        Strings words = expression_words(arena, test);
        PUSH(arena, &step.words, words.items[words.count - 1]);
        return step;
    }
    PUSH(arena, &step.words, take_dotted_name(arena, &test));
    if (test.end - test.begin == 2 && token_is_sign(test.begin, '('))
        PUSH(arena, &step.words, "()");
    else if (test.begin < test.end)
        step.name = NULL;
    return step;
}

// `not has_torch() or not has_torchaudio()`. Operands of any other form are left out.
static PythonStep test_of_any_absence(Arena *arena, Tokens condition)
{
    PythonStep any = {0};
    while (condition.begin < condition.end) {
        Tokens operand = {condition.begin, find_outside_brackets(condition, "or")};
        PythonStep test = installation_test(arena, operand, true, false);
        if (str_equal(test.name, TEST_ABSENT)) {
            any.name = TEST_ABSENT;
            APPEND(arena, &any.words, &test.words);
        }
        condition.begin = operand.end + (operand.end < condition.end);
    }
    return any;
}

PythonStep installation_test(Arena *arena, Tokens condition, bool holds, bool is_in_function)
{
    if (holds && !is_in_function && find_outside_brackets(condition, "or") < condition.end &&
        find_outside_brackets(condition, "if") == condition.end)
        return test_of_any_absence(arena, condition);
    if (condition.begin < condition.end && token_is(condition.begin, "not") &&
        !has_branches(condition)) {
        condition.begin++;
        holds = !holds;
    }
    const char *releases = releases_above_bound(arena, condition, holds);
    if (releases)
        return (PythonStep){.name = releases, .words = expression_words(arena, condition)};
    if (is_in_function || condition.begin >= condition.end || !token_is_name(condition.begin))
        return (PythonStep){0};
    return test_of_presence(arena, condition, holds);
}

// An unknown class may be an alias of any built-in one, so it is taken to catch everything.
static unsigned class_catches(const Token *name)
{
    Tokens one = {name, name + 1};
    if (token_is(name, "ModuleNotFoundError"))
        return CATCHES_ABSENT_MODULE;
    if (token_is(name, "ImportError"))
        return CATCHES_ABSENT_MODULE | CATCHES_IMPORT_ERROR;
    if (reads_like(one, "@(OS|IO|Environment)Error", 0))
        return CATCHES_OS_ERROR;
    if (reads_like(one, "@(Attribute|Key|Value|Type|Name|Index|Runtime|FileNotFound)Error", 0))
        return CATCHES_OTHER;
    return CATCHES_ALL;
}

unsigned handler_catches(Tokens types)
{
    types.end = find_outside_brackets(types, "as");
    unsigned catches = 0;
    for (const Token *token = types.begin; token < types.end; token++)
        if (token->kind == TOKEN_NAME && (token + 1 == types.end || !token_is_sign(token + 1, '.')))
            catches |= class_catches(token);
    return catches ? catches : CATCHES_ALL;
}

unsigned context_catches(Tokens items)
{
    unsigned catches = 0;
    for (const Token *token = items.begin; token + 1 < items.end; token++) {
        if (token->kind != TOKEN_NAME || !token_is_sign(token + 1, '('))
            continue;
        Tokens call = {token + 1, items.end};
        if (token_is(token, "suppress")) {
            const Token *close = find_outside_brackets(call, ")");
            catches |= handler_catches((Tokens){token + 2, close});
            token = close - 1;
        } else if (reads_like((Tokens){token, token + 1},
                              "*@(import|suppress|ignore|optional|try|raises|exception|error)*",
                              FNM_CASEFOLD)) {
            catches |= CATCHES_ALL; // a package's own way to do the same
        }
    }
    return catches;
}

bool is_plain_context(Tokens items)
{
    const Token *bracket = find_outside_brackets(items, "(");
    return find_outside_brackets(items, ",") == items.end &&
           reads_like((Tokens){items.begin, bracket}, "?(*.)@(catch_warnings|open|no_grad)", 0);
}
