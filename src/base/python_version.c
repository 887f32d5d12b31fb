// The versions of Python packages, and the specifiers that bound them: PEP 440.
#include <string.h>

#include "base/python_packaging.h"
#include "base/span.h"
#include "base/vec.h"

#define SEPARATORS "-_."

typedef enum { PHASE_ONLY_DEV, PHASE_ALPHA, PHASE_BETA, PHASE_CANDIDATE, PHASE_FINAL } Phase;

// Numbers stay text, since they may have any length.
typedef struct {
    Span epoch, release;
    Phase phase; // never PHASE_ONLY_DEV, which is only a rank
    bool is_post, is_dev;
    Span pre, post, dev, local;
} Parsed;

typedef enum { IDENTICAL, EQUAL, UNEQUAL, COMPATIBLE, AT_MOST, AT_LEAST, BELOW, ABOVE } Operator;

typedef struct {
    Operator operation;
    Span text;
    Parsed version;
    bool is_prefix; // ends in ".*"
} Specifier;

// Runs of `characters`, with one separator between each two.
static Span take_joined(Span *text, const char *characters, const char *separators)
{
    const char *start = text->chars;
    for (Span rest = *text; span_take_all(&rest, characters).length;) {
        *text = rest;
        if (!span_take_one(&rest, separators))
            break;
    }
    return (Span){start, (size_t)(text->chars - start)};
}

// As in ".post1", "-RC.2" or "dev".
static bool take_label(Span *text, const char *word, Span *number)
{
    Span rest = *text;
    span_take_one(&rest, SEPARATORS);
    if (!span_take(&rest, word))
        return false;
    span_take_one(&rest, SEPARATORS);
    *number = span_take_all(&rest, DIGITS);
    *text = rest;
    return true;
}

static Phase take_phase(Span *text, Span *number)
{
    static const struct {
        const char *word;
        Phase phase;
    } spellings[] = {{"alpha", PHASE_ALPHA},       {"a", PHASE_ALPHA},
                     {"beta", PHASE_BETA},         {"b", PHASE_BETA},
                     {"preview", PHASE_CANDIDATE}, {"pre", PHASE_CANDIDATE},
                     {"rc", PHASE_CANDIDATE},      {"c", PHASE_CANDIDATE}};
    EACH_ROW (spelling, spellings)
        if (take_label(text, spelling->word, number))
            return spelling->phase;
    return PHASE_FINAL;
}

static bool take_post(Span *text, Span *number)
{
    Span rest = *text;
    if (span_take(&rest, "-") && (*number = span_take_all(&rest, DIGITS)).length) {
        *text = rest;
        return true;
    }
    return take_label(text, "post", number) || take_label(text, "rev", number) ||
           take_label(text, "r", number);
}

static bool parse(Span text, Parsed *version)
{
    *version = (Parsed){0};
    if (text.length > PYTHON_VERSION_MAX_LENGTH)
        return false;
    text = span_trim(text);
    span_take(&text, "v");
    Span rest = text, epoch = span_take_all(&rest, DIGITS);
    if (epoch.length && span_take(&rest, "!")) {
        version->epoch = epoch;
        text = rest;
    }
    version->release = take_joined(&text, DIGITS, ".");
    version->phase = take_phase(&text, &version->pre);
    version->is_post = take_post(&text, &version->post);
    version->is_dev = take_label(&text, "dev", &version->dev);
    if (span_take(&text, "+")) {
        version->local = take_joined(&text, DIGITS LETTERS, SEPARATORS);
        if (!version->local.length)
            return false;
    }
    return version->release.length && !text.length;
}

static bool parse_string(const char *text, Parsed *version)
{
    return text && parse((Span){text, strnlen(text, PYTHON_VERSION_MAX_LENGTH + 1)}, version);
}

static Span take_part(Span *parts)
{
    Span part = span_take_until(parts, SEPARATORS);
    span_take_one(parts, SEPARATORS);
    return part;
}

// Missing numbers are zero. With `as_prefix`, only as many are compared as `b` has.
static int compare_releases(const Parsed *a, const Parsed *b, bool as_prefix)
{
    int order = span_compare_numbers(a->epoch, b->epoch);
    Span left = a->release, right = b->release;
    while (!order && (right.length || (left.length && !as_prefix)))
        order = span_compare_numbers(take_part(&left), take_part(&right));
    return order;
}

static bool is_number(Span part)
{
    span_take_all(&part, DIGITS);
    return !part.length;
}

static int compare_local_labels(Span a, Span b)
{
    while (a.length && b.length) {
        Span left = take_part(&a), right = take_part(&b);
        int order = is_number(left) - is_number(right);
        if (!order)
            order = (is_number(left) ? span_compare_numbers : span_compare_folded)(left, right);
        if (order)
            return order;
    }
    return (a.length > 0) - (b.length > 0);
}

static int rank(const Parsed *version)
{
    bool is_only_dev = version->phase == PHASE_FINAL && !version->is_post && version->is_dev;
    return (int)(is_only_dev ? PHASE_ONLY_DEV : version->phase);
}

static int compare(Parsed a, Parsed b)
{
    const int orders[] = {
        compare_releases(&a, &b, false),      rank(&a) - rank(&b),
        span_compare_numbers(a.pre, b.pre),   a.is_post - b.is_post,
        span_compare_numbers(a.post, b.post), b.is_dev - a.is_dev,
        span_compare_numbers(a.dev, b.dev),   compare_local_labels(a.local, b.local),
    };
    EACH_ROW (order, orders)
        if (*order)
            return *order;
    return 0;
}

static bool is_prerelease(const Parsed *version)
{
    return version->phase != PHASE_FINAL || version->is_dev;
}

bool python_version_is_valid(const char *version)
{
    Parsed parsed;
    return parse_string(version, &parsed);
}

int python_version_compare(const char *a, const char *b)
{
    Parsed left, right;
    bool has_left = parse_string(a, &left), has_right = parse_string(b, &right);
    return has_left && has_right ? compare(left, right) : has_left - has_right;
}

bool python_version_is_prerelease(const char *version)
{
    Parsed parsed;
    return parse_string(version, &parsed) && is_prerelease(&parsed);
}

Version python_version_release(const char *version)
{
    Parsed parsed;
    return parse_string(version, &parsed) ? version_scan(parsed.release.chars, NULL) : (Version){0};
}

static bool parse_specifier(Span text, Specifier *specifier)
{
    static const char *const signs[] = {"===", "==", "!=", "~=", "<=", ">=", "<", ">"};
    size_t sign = 0;
    while (sign < COUNT(signs) && !span_take(&text, signs[sign]))
        sign++;
    if (sign == COUNT(signs))
        return false;
    *specifier = (Specifier){.operation = (Operator)sign, .text = text = span_trim(text)};
    if (sign == IDENTICAL)
        return span_take_until(&text, BLANKS ";)").length == specifier->text.length;
    bool is_equality = sign == EQUAL || sign == UNEQUAL;
    specifier->is_prefix = is_equality && span_take_last(&text, ".*");
    const Parsed *version = &specifier->version;
    if (!parse(text, &specifier->version))
        return false;
    if (specifier->is_prefix)
        return version->release.chars + version->release.length == text.chars + text.length;
    if (sign == COMPATIBLE && !memchr(version->release.chars, '.', version->release.length))
        return false;
    return is_equality || !version->local.length;
}

static Parsed without_local(Parsed version)
{
    version.local.length = 0;
    return version;
}

static bool is_equal(Parsed version, const Specifier *specifier)
{
    const Parsed *bound = &specifier->version;
    if (specifier->is_prefix)
        return compare_releases(&version, bound, true) == 0;
    return compare(bound->local.length ? version : without_local(version), *bound) == 0;
}

static bool shares_all_but_last_number(Parsed version, Parsed bound)
{
    while (bound.release.chars[bound.release.length - 1] != '.')
        bound.release.length--;
    return compare_releases(&version, &bound, true) == 0;
}

// "<2.0" excludes 2.0rc1.
static bool is_below(Parsed version, Parsed bound)
{
    bound.is_dev |= !is_prerelease(&bound);
    return compare(version, bound) < 0;
}

// ">2.0" excludes 2.0.post1.
static bool is_above(Parsed version, Parsed bound)
{
    if (version.is_post && !bound.is_post && !bound.is_dev) {
        version.is_post = version.is_dev = false;
        version.post.length = version.dev.length = 0;
    }
    return compare(version, bound) > 0;
}

static bool is_allowed(Parsed version, const Specifier *specifier)
{
    Parsed public = without_local(version), bound = specifier->version;
    switch (specifier->operation) {
    case COMPATIBLE:
        return compare(public, bound) >= 0 && shares_all_but_last_number(public, bound);
    case AT_MOST:
        return compare(public, bound) <= 0;
    case AT_LEAST:
        return compare(public, bound) >= 0;
    case BELOW:
        return is_below(public, bound);
    case ABOVE:
        return is_above(public, bound);
    default:
        return is_equal(version, specifier) == (specifier->operation == EQUAL);
    }
}

// False at the end. Empty clauses are passed over.
static bool take_clause(Span *specifiers, Span *clause)
{
    span_take_all(specifiers, "," BLANKS);
    *clause = span_take_until(specifiers, ",");
    return clause->length;
}

bool python_specifiers_are_valid(const char *specifiers)
{
    Specifier specifier;
    for (Span rest = span_of(specifiers), clause; take_clause(&rest, &clause);)
        if (!parse_specifier(clause, &specifier))
            return false;
    return true;
}

Answer python_version_satisfies(const char *version, const char *specifiers)
{
    Parsed parsed;
    bool is_valid = parse_string(version, &parsed);
    Span spelling = span_of(version ? version : "");
    Answer answer = ANSWER_YES;
    for (Span rest = span_of(specifiers ? specifiers : ""), clause; take_clause(&rest, &clause);) {
        Specifier specifier;
        Answer one = ANSWER_UNSURE;
        bool can_tell = version && parse_specifier(clause, &specifier);
        if (can_tell && specifier.operation == IDENTICAL)
            one = answer_of(span_compare_folded(spelling, specifier.text) == 0);
        else if (can_tell && is_valid)
            one = answer_of(is_allowed(parsed, &specifier));
        answer = answer_and(answer, one);
    }
    return answer;
}
