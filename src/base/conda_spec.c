#include "base/conda_spec.h"

#include <string.h>

#include "base/span.h"
#include "base/text.h"

#define SEPARATORS "._-"
#define SIGNS "<>=!~"

enum { MAX_NESTING = 16 };

// A version is EPOCH!PARTS+PARTS. Each part is runs of digits and of other characters.
typedef struct {
    Span epoch, main, local;
} Parsed;

static Parsed parse(Span text)
{
    Parsed version = {0};
    if (memchr(text.chars, '!', text.length)) {
        version.epoch = span_take_until(&text, "!");
        span_take(&text, "!");
    }
    version.main = span_take_until(&text, "+");
    span_take(&text, "+");
    version.local = text;
    return version;
}

// A last "_" belongs to its part, so that 1.1.1_ comes before OpenSSL's 1.1.1a.
static Span take_part(Span *parts)
{
    Span part = span_take_until(parts, SEPARATORS);
    if (span_take_one(parts, "_-") && !parts->length)
        part.length++;
    else
        span_take(parts, ".");
    return part;
}

// A missing run is the number 0.
static int word_rank(Span word)
{
    if (!word.length)
        return 2;
    if (span_compare_folded(word, span_of("post")) == 0)
        return 3;
    return span_compare_folded(word, span_of("dev")) != 0;
}

// Parts are read as number, word, number and so on; one that starts with a word has 0 before it.
// With `as_prefix`, `a` may go on after the last run of `b`.
static int compare_part(Span a, Span b, bool as_prefix)
{
    int order = 0;
    while (!order && (b.length || (a.length && !as_prefix))) {
        order = span_compare_numbers(span_take_all(&a, DIGITS), span_take_all(&b, DIGITS));
        if (order || (as_prefix && !b.length))
            break;
        Span left = span_take_until(&a, DIGITS), right = span_take_until(&b, DIGITS);
        if (as_prefix && !b.length)
            left.length = MIN(left.length, right.length);
        order = word_rank(left) - word_rank(right);
        order = order ? order : span_compare_folded(left, right);
    }
    return order;
}

static int compare_parts(Span a, Span b, bool as_prefix)
{
    int order = 0;
    while (!order && (b.length || (a.length && !as_prefix))) {
        Span left = take_part(&a), right = take_part(&b);
        order = compare_part(left, right, as_prefix && !b.length);
    }
    return order;
}

static int compare(Parsed a, Parsed b, bool as_prefix)
{
    int order = span_compare_numbers(a.epoch, b.epoch);
    order = order ? order : compare_parts(a.main, b.main, as_prefix && !b.local.length);
    return order ? order : compare_parts(a.local, b.local, as_prefix);
}

int conda_version_compare(const char *a, const char *b)
{
    return compare(parse(span_of(a)), parse(span_of(b)), false);
}

static bool is_version(Span text)
{
    return span_take_all(&text, LETTERS DIGITS SEPARATORS "+!").length && !text.length;
}

// Only "*" is special.
static Answer wildcard_matches(Span glob, const char *text)
{
    char pattern[CONDA_SPEC_MAX_LENGTH + 1] = "";
    Span rest = glob;
    span_take_until(&rest, "^$?[\\");
    if (!text || rest.length || glob.length >= sizeof pattern)
        return ANSWER_UNSURE;
    memcpy(pattern, glob.chars, glob.length);
    return answer_of(safe_fnmatch(pattern, text, FNM_CASEFOLD) == 0);
}

static bool is_compatible(Parsed version, Parsed bound)
{
    if (compare(version, bound, false) < 0)
        return false;
    while (bound.main.length && !span_take_last(&bound.main, "."))
        bound.main.length--;
    return compare(version, bound, true) == 0;
}

static Answer clause_matches(Span clause, const char *text)
{
    Span sign = span_take_all(&clause, SIGNS), whole = clause;
    bool has_star = span_take_last(&clause, ".*") || span_take_last(&clause, "*");
    if (span_is(whole, "*") && (!sign.length || span_is(sign, "=") || span_is(sign, "==")))
        return ANSWER_YES;
    if (!sign.length && memchr(clause.chars, '*', clause.length))
        return wildcard_matches(whole, text);
    if (!text || !is_version(clause) || !is_version(span_of(text)))
        return ANSWER_UNSURE;
    Parsed version = parse(span_of(text)), bound = parse(clause);
    if (!sign.length || span_is(sign, "==") || span_is(sign, "="))
        return answer_of(compare(version, bound, has_star || span_is(sign, "=")) == 0);
    if (span_is(sign, "!="))
        return answer_of(compare(version, bound, has_star) != 0);
    if (span_is(sign, "~="))
        return answer_of(is_compatible(version, bound));
    int order = compare(version, bound, false);
    if (span_is(sign, "<") || span_is(sign, "<="))
        return answer_of(order < 0 || (order == 0 && sign.length == 2));
    if (span_is(sign, ">") || span_is(sign, ">="))
        return answer_of(order > 0 || (order == 0 && sign.length == 2));
    return ANSWER_UNSURE;
}

// "," is "and", and binds more tightly than "|".
static Answer take_expression(Span *text, const char *version, unsigned depth)
{
    Answer any = ANSWER_NO;
    do {
        Answer all = ANSWER_YES;
        do {
            bool is_group = depth < MAX_NESTING && span_take(text, "(");
            Answer one = is_group ? take_expression(text, version, depth + 1)
                                  : clause_matches(span_take_until(text, ",|()"), version);
            all = answer_and(all, is_group && !span_take(text, ")") ? ANSWER_UNSURE : one);
        } while (span_take(text, ","));
        any = answer_or(any, all);
    } while (span_take(text, "|"));
    return any;
}

Answer conda_spec_matches(const CondaSpec *spec, const char *version, const char *build)
{
    if (version && strnlen(version, CONDA_SPEC_MAX_LENGTH + 1) > CONDA_SPEC_MAX_LENGTH)
        version = NULL;
    Span rest = span_of(spec->version ? spec->version : "*");
    Answer answer = take_expression(&rest, version, 0);
    if (rest.length)
        answer = ANSWER_UNSURE;
    if (spec->build && !str_equal(spec->build, "*"))
        answer = answer_and(answer, wildcard_matches(span_of(spec->build), build));
    return spec->is_conditional ? answer_or(answer, ANSWER_UNSURE) : answer;
}

// Blanks may follow a sign and surround "," and "|". Any other blank, or an "=" that follows a
// version, ends the version.
static const char *take_version(Arena *arena, Span *text)
{
    Text version = {.arena = arena};
    for (bool goes_on = true; goes_on;) {
        Span signs = span_take_all(text, SIGNS ",|(" BLANKS);
        Span number = span_take_until(text, "=,|" BLANKS);
        while (span_take_all(&signs, BLANKS), signs.length) {
            Span piece = span_take_until(&signs, BLANKS);
            text_add_bytes(&version, piece.chars, piece.length);
        }
        text_add_bytes(&version, number.chars, number.length);
        span_take_all(text, BLANKS);
        goes_on = text->length && strchr(",|", *text->chars);
    }
    return version.length ? version.chars : NULL;
}

// As in [version='>=1,<2', build=cuda*]
static bool take_brackets(Arena *arena, Span *text, CondaSpec *spec)
{
    while (span_take_all(text, "," BLANKS), !span_take(text, "]")) {
        Span key = span_trim(span_take_until(text, "="));
        if (!span_take(text, "="))
            return false;
        span_take_all(text, BLANKS);
        const char *quote = span_take(text, "'") ? "'" : span_take(text, "\"") ? "\"" : NULL;
        Span value = span_take_until(text, quote ? quote : ",]" BLANKS);
        span_take(text, quote ? quote : "");
        if (span_is(key, "version"))
            spec->version = take_version(arena, &value);
        else if (span_is(key, "build"))
            spec->build = str_slice(arena, value.chars, value.length);
        else
            spec->is_conditional = true;
    }
    return !span_trim(*text).length;
}

bool conda_spec_parse(Arena *arena, const char *text, CondaSpec *spec)
{
    Span brackets = span_of(text), rest = span_trim(span_take_until(&brackets, "["));
    const char *colon = memrchr(rest.chars, ':', rest.length);
    if (colon)
        rest = (Span){colon + 1, rest.length - (size_t)(colon + 1 - rest.chars)};
    Span name = span_take_all(&rest, LETTERS DIGITS SEPARATORS);
    *spec = (CondaSpec){0};
    if (name.length)
        spec->name = str_lower(arena, str_slice(arena, name.chars, name.length));
    if (!name.length || strlen(text) > CONDA_SPEC_MAX_LENGTH)
        return false;
    spec->version = take_version(arena, &rest);
    span_take(&rest, "=");
    Span build = span_take_until(&rest, BLANKS);
    if (build.length) {
        spec->build = str_slice(arena, build.chars, build.length);
        // "=1.2" is any 1.2.*, but "=1.2=h1234" is exact.
        if (spec->version && spec->version[0] == '=' && spec->version[1] != '=')
            spec->version++;
    }
    return !rest.length && (!span_take(&brackets, "[") || take_brackets(arena, &brackets, spec));
}
