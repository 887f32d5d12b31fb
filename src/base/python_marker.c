// The conditions on a Python requirement, such as `python_version < "3.12" and extra == "cuda"`.
#include <string.h>

#include "base/python_packaging.h"
#include "base/span.h"

typedef enum {
    VALUE_LITERAL,
    VALUE_FIXED, // by the system
    VALUE_CPU,
    VALUE_PYTHON,
    VALUE_FULL_PYTHON,
    VALUE_UNKNOWN,
    VALUE_EXTRA,
    VALUE_EXTRAS,
    VALUE_GROUPS,
} ValueKind;

static const struct {
    const char *name;
    ValueKind kind;
    const char *on_linux, *on_windows;
} variables[] = {
    {"python_version", VALUE_PYTHON},
    {"python_full_version", VALUE_FULL_PYTHON},
    {"implementation_version", VALUE_FULL_PYTHON},
    {"os_name", VALUE_FIXED, "posix", "nt"},
    {"os.name", VALUE_FIXED, "posix", "nt"},
    {"sys_platform", VALUE_FIXED, "linux", "win32"},
    {"sys.platform", VALUE_FIXED, "linux", "win32"},
    {"platform_system", VALUE_FIXED, "Linux", "Windows"},
    {"implementation_name", VALUE_FIXED, "cpython", "cpython"},
    {"platform_python_implementation", VALUE_FIXED, "CPython", "CPython"},
    {"platform.python_implementation", VALUE_FIXED, "CPython", "CPython"},
    {"python_implementation", VALUE_FIXED, "CPython", "CPython"},
    {"platform_machine", VALUE_CPU},
    {"platform.machine", VALUE_CPU},
    {"platform_release", VALUE_UNKNOWN},
    {"platform_version", VALUE_UNKNOWN},
    {"platform.version", VALUE_UNKNOWN},
    {"extra", VALUE_EXTRA},
    {"extras", VALUE_EXTRAS},
    {"dependency_groups", VALUE_GROUPS},
};

typedef struct {
    ValueKind kind;
    const char *text; // NULL if not known
} Value;

typedef struct {
    Arena *arena;
    const MarkerEnvironment *environment;
    Span rest;
    bool is_malformed;
} Reader;

const char *python_name_normalise(Arena *arena, const char *name)
{
    Strings words = str_split(arena, str_lower(arena, name), "-_.");
    return str_join(arena, &words, "-");
}

static Span take_word(Span *text)
{
    span_take_all(text, BLANKS);
    return span_take_all(text, LETTERS DIGITS "_.");
}

static bool take_keyword(Reader *reader, const char *keyword)
{
    Span rest = reader->rest;
    if (!span_is(take_word(&rest), keyword))
        return false;
    reader->rest = rest;
    return true;
}

static bool take_sign(Reader *reader, const char *sign)
{
    span_take_all(&reader->rest, BLANKS);
    return span_take(&reader->rest, sign);
}

static const char *variable_text(const Reader *reader, ValueKind kind)
{
    const MarkerEnvironment *environment = reader->environment;
    if (kind == VALUE_CPU && environment->cpu && environment->is_windows)
        return str_equal(environment->cpu, "aarch64") ? "ARM64" : "AMD64";
    if (kind == VALUE_CPU)
        return environment->cpu;
    if ((kind == VALUE_PYTHON || kind == VALUE_FULL_PYTHON) && environment->python.count >= 2)
        return version_text(reader->arena,
                            version_cut(environment->python, kind == VALUE_PYTHON ? 2 : 3));
    return NULL;
}

static Value take_value(Reader *reader)
{
    const char *quote = take_sign(reader, "'") ? "'" : take_sign(reader, "\"") ? "\"" : NULL;
    if (quote) {
        Span text = span_take_until(&reader->rest, quote);
        reader->is_malformed |= !span_take(&reader->rest, quote);
        return (Value){VALUE_LITERAL, str_slice(reader->arena, text.chars, text.length)};
    }
    Span word = take_word(&reader->rest);
    EACH_ROW (variable, variables) {
        if (!span_is(word, variable->name))
            continue;
        const char *fixed =
            reader->environment->is_windows ? variable->on_windows : variable->on_linux;
        return (Value){variable->kind, fixed ? fixed : variable_text(reader, variable->kind)};
    }
    reader->is_malformed = true;
    return (Value){VALUE_UNKNOWN};
}

static const char *take_operator(Reader *reader)
{
    static const char *const signs[] = {"===", "==", "~=", "!=", "<=", ">=", "<", ">"};
    EACH_ROW (sign, signs)
        if (take_sign(reader, *sign))
            return *sign;
    bool is_negated = take_keyword(reader, "not");
    reader->is_malformed |= !take_keyword(reader, "in");
    return is_negated ? "not in" : "in";
}

// Installers disagree on how texts that are not versions are ordered, so that is unknown.
static Answer compare_texts(const char *left, const char *sign, const char *right)
{
    if (str_ends(sign, "in"))
        return answer_of((strstr(right, left) != NULL) == str_equal(sign, "in"));
    if (str_equal(sign, "==") || str_equal(sign, "!="))
        return answer_of(str_equal(left, right) == str_equal(sign, "=="));
    return ANSWER_UNSURE;
}

static Answer compare_versions(Arena *arena, const char *left, const char *sign, const char *right)
{
    const char *specifier = str_format(arena, "%s%s", sign, right);
    if (!strchr(right, ',') && python_specifiers_are_valid(specifier))
        return python_version_satisfies(left, specifier);
    return compare_texts(left, sign, right);
}

// Compares a Python of which only "3.12" is known. The answer is sure only if all its patch
// releases give it.
static Answer compare_any_patch(Arena *arena, Value left, const char *sign, Value right)
{
    bool is_left = left.kind == VALUE_FULL_PYTHON;
    if (str_ends(sign, "in"))
        return ANSWER_UNSURE;
    uint32_t named = python_version_release(is_left ? right.text : left.text).part[2];
    if (!named) // as in "3.12.4.*"
        named = version_scan(is_left ? right.text : left.text, NULL).part[2];
    const uint32_t patches[] = {0, named, named + 1};
    Answer lowest = ANSWER_YES, highest = ANSWER_NO;
    EACH_ROW (patch, patches) {
        const char *full = str_format(arena, "%s.%u", is_left ? left.text : right.text, *patch);
        Answer one =
            compare_versions(arena, is_left ? full : left.text, sign, is_left ? right.text : full);
        lowest = answer_and(lowest, one);
        highest = answer_or(highest, one);
    }
    return lowest == highest ? lowest : ANSWER_UNSURE;
}

static bool is_named(Arena *arena, const Strings *names, const char *wanted)
{
    wanted = python_name_normalise(arena, wanted);
    EACH (name, names)
        if (str_equal(python_name_normalise(arena, *name), wanted))
            return true;
    return !names->count && !*wanted;
}

static Answer compare_names(const Reader *reader, ValueKind kind, const char *sign,
                            const char *name)
{
    const MarkerEnvironment *environment = reader->environment;
    const Strings *names = kind == VALUE_GROUPS ? &environment->groups : &environment->extras;
    bool is_wanted = str_equal(sign, kind == VALUE_EXTRA ? "==" : "in");
    if (!is_wanted && !str_equal(sign, kind == VALUE_EXTRA ? "!=" : "not in"))
        return ANSWER_UNSURE;
    return answer_of(is_named(reader->arena, names, name) == is_wanted);
}

static Answer take_comparison(Reader *reader)
{
    Value left = take_value(reader);
    const char *sign = take_operator(reader);
    Value right = take_value(reader);
    if (reader->is_malformed || (left.kind == VALUE_LITERAL) == (right.kind == VALUE_LITERAL))
        return ANSWER_UNSURE;
    bool is_left = left.kind != VALUE_LITERAL;
    ValueKind kind = is_left ? left.kind : right.kind;
    if (kind == VALUE_EXTRA || (!is_left && (kind == VALUE_EXTRAS || kind == VALUE_GROUPS)))
        return compare_names(reader, kind, sign, is_left ? right.text : left.text);
    if (!left.text || !right.text)
        return ANSWER_UNSURE;
    if (kind == VALUE_FULL_PYTHON && reader->environment->python.count == 2)
        return compare_any_patch(reader->arena, left, sign, right);
    if (kind == VALUE_PYTHON || kind == VALUE_FULL_PYTHON)
        return compare_versions(reader->arena, left.text, sign, right.text);
    return compare_texts(left.text, sign, right.text);
}

static Answer take_expression(Reader *reader, unsigned depth)
{
    Answer any = ANSWER_NO;
    do {
        Answer all = ANSWER_YES;
        do {
            if (depth < MARKER_MAX_NESTING && take_sign(reader, "(")) {
                all = answer_and(all, take_expression(reader, depth + 1));
                reader->is_malformed |= !take_sign(reader, ")");
            } else {
                all = answer_and(all, take_comparison(reader));
            }
        } while (take_keyword(reader, "and"));
        any = answer_or(any, all);
    } while (take_keyword(reader, "or"));
    return any;
}

static bool evaluate(Arena *arena, const char *marker, const MarkerEnvironment *environment,
                     Answer *answer)
{
    SCRATCH(scratch, arena);
    Reader reader = {scratch, environment, span_of(marker)};
    if (reader.rest.length > MARKER_MAX_LENGTH)
        return false;
    *answer = take_expression(&reader, 0);
    return !reader.is_malformed && !span_trim(reader.rest).length;
}

bool python_marker_is_valid(Arena *arena, const char *marker)
{
    Answer answer;
    return evaluate(arena, marker, &(MarkerEnvironment){0}, &answer);
}

Answer python_marker_holds(Arena *arena, const char *marker, const MarkerEnvironment *environment)
{
    Answer answer = ANSWER_YES;
    return !marker || evaluate(arena, marker, environment, &answer) ? answer : ANSWER_UNSURE;
}
