// Matches a glob as an NFA: it keeps every place in the pattern that the text so far can lead to.
#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"

typedef uint16_t Place;

typedef struct {
    Place items[GLOB_MAX_LENGTH + 1];
    size_t count;
} Places;

// For the start of a group, and for each "|" and ")" in it. Zeros elsewhere.
typedef struct {
    Place start, after; // of the group
    Place next;         // where the choice that begins here ends
} Link;

typedef struct {
    const char *glob;
    int flags;
    size_t step;
    size_t reached_in[GLOB_MAX_LENGTH + 1]; // the latest step
    Link links[GLOB_MAX_LENGTH + 1];
    Places *reached;
} Matcher;

static unsigned char folded(int flags, char c)
{
    return (unsigned char)(flags & FNM_CASEFOLD && c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

// The length of the "[:digit:]" at `at`, or 0.
static size_t read_class(const char *at, unsigned char c, bool *holds)
{
    static const struct {
        const char *name;
        int (*holds)(int);
    } classes[] = {{"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:digit:]", isdigit},
                   {"[:lower:]", islower}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit},
                   {"[:punct:]", ispunct}, {"[:space:]", isspace}};
    for (size_t i = 0; *at == '[' && i < sizeof classes / sizeof *classes; i++) {
        if (strncmp(at, classes[i].name, strlen(classes[i].name)) == 0) {
            *holds |= isascii(c) && classes[i].holds(c);
            return strlen(classes[i].name);
        }
    }
    return 0;
}

static unsigned char read_literal(const char **at, int flags)
{
    *at += **at == '\\' && (*at)[1];
    return folded(flags, *(*at)++);
}

// What follows the "[a-z]" at `at`, or NULL if it is not closed.
static const char *read_set(const char *at, int flags, char c, bool *holds)
{
    bool is_negated = at[1] == '!' || at[1] == '^', is_listed = false;
    const char *first = at += 1 + is_negated;
    while (*at && (*at != ']' || at == first)) {
        size_t length = read_class(at, (unsigned char)c, &is_listed);
        at += length;
        if (length)
            continue;
        unsigned char low = read_literal(&at, flags), high = low;
        if (at[0] == '-' && at[1] && at[1] != ']') {
            at++;
            high = read_literal(&at, flags);
        }
        is_listed |= folded(flags, c) >= low && folded(flags, c) <= high;
    }
    *holds = is_listed != is_negated;
    return *at ? at + 1 : NULL;
}

// Reads what stands for one character, and returns what follows it.
static const char *read_one(const char *at, int flags, char c, bool may_be_wild, bool *holds)
{
    const char *after = *at == '[' ? read_set(at, flags, c, holds) : NULL;
    if (after || *at == '?') {
        *holds = may_be_wild && (!after || *holds);
        return after ? after : at + 1;
    }
    *holds = read_literal(&at, flags) == folded(flags, c);
    return at;
}

// A group that is never closed gets no links, and so is plain text.
static void link_groups(Matcher *matcher)
{
    const char *glob = matcher->glob;
    Link *links = matcher->links;
    Place open[GLOB_MAX_LENGTH]; // the latest mark of each group that is not closed yet
    size_t depth = 0;
    bool unused;
    for (const char *at = glob; *(at += strcspn(at, "\\[?*+@|)"));) {
        Place place = (Place)(at - glob);
        if (at[1] == '(' && strchr("?*+@", *at)) {
            links[place].start = open[depth++] = place;
        } else if (depth && (*at == '|' || *at == ')')) {
            links[open[depth - 1]].next = place;
            links[place].start = links[open[depth - 1]].start;
            open[depth - 1] = place;
        }
        if (depth && *at == ')') {
            for (Place mark = links[place].start; mark != place; mark = links[mark].next)
                links[mark].after = (Place)(place + 1);
            links[place].after = (Place)(place + 1);
            depth--;
        }
        at = read_one(at, 0, '\0', false, &unused);
    }
}

// Adds the place, and all that follow from it without taking a character.
static void reach(Matcher *matcher, size_t place)
{
    if (matcher->reached_in[place] == matcher->step)
        return;
    matcher->reached_in[place] = matcher->step;
    const Link *link = &matcher->links[place];
    char kind = matcher->glob[link->after ? link->start : place];
    if (!link->after) {
        matcher->reached->items[matcher->reached->count++] = (Place)place;
        if (kind == '*')
            reach(matcher, place + 1);
    } else if (link->start == place) {
        reach(matcher, place + 2);
        for (size_t bar = link->next; bar + 1 < link->after; bar = matcher->links[bar].next)
            reach(matcher, bar + 1);
        if (kind == '?' || kind == '*')
            reach(matcher, link->after);
    } else {
        reach(matcher, link->after);
        if (kind == '+' || kind == '*')
            reach(matcher, link->start);
    }
}

static void take(Matcher *matcher, const Places *before, const char *text, const char *at)
{
    bool splits = matcher->flags & FNM_PATHNAME, begins = at == text || (splits && at[-1] == '/');
    bool is_hidden = *at == '.' && begins && matcher->flags & FNM_PERIOD;
    bool may_be_wild = !is_hidden && !(splits && *at == '/'), holds;
    matcher->step++;
    matcher->reached->count = 0;
    for (size_t i = 0; i < before->count; i++) {
        const char *part = matcher->glob + before->items[i];
        if (*part == '*' && may_be_wild) {
            reach(matcher, before->items[i]);
        } else if (*part == '*' && is_hidden) {
            return; // not even the empty text, so "*.so" does not match ".so"
        } else if (*part && *part != '*') {
            part = read_one(part, matcher->flags, *at, may_be_wild, &holds);
            if (holds)
                reach(matcher, (size_t)(part - matcher->glob));
        }
    }
}

// A shortcut for "*.": skips straight to the text's next dot.
static const char *skip_to_next_mark(const Matcher *matcher, const char *at)
{
    const Places *now = matcher->reached;
    const char *star = matcher->glob + now->items[0];
    bool waits = now->count == 2 && star[0] == '*' && star[1] == '.' &&
                 now->items[1] == now->items[0] + 1 && !(matcher->flags & FNM_PERIOD);
    return waits ? at + strcspn(at, "./") : at;
}

int safe_fnmatch(const char *glob, const char *text, int flags)
{
    if (isalnum((unsigned char)*glob) && folded(flags, *glob) != folded(flags, *text))
        return FNM_NOMATCH;
    size_t length = strnlen(glob, GLOB_MAX_LENGTH + 1);
    if (length > GLOB_MAX_LENGTH)
        return FNM_NOMATCH;
    if (!flags && !strpbrk(glob, "*?[\\"))
        return strcmp(glob, text) == 0 ? 0 : FNM_NOMATCH;
    Places turns[2];
    Matcher matcher; // too large to zero whole
    matcher.glob = glob;
    matcher.flags = flags;
    matcher.step = 1;
    matcher.reached = &turns[0];
    turns[0].count = 0;
    memset(matcher.reached_in, 0, (length + 1) * sizeof *matcher.reached_in);
    memset(matcher.links, 0, (length + 1) * sizeof *matcher.links);
    if (flags & FNM_EXTMATCH)
        link_groups(&matcher);
    reach(&matcher, 0);
    for (const char *at = text; matcher.reached->count; at++) {
        at = skip_to_next_mark(&matcher, at);
        bool is_whole = matcher.reached_in[length] == matcher.step;
        if (!*at || (is_whole && *at == '/' && flags & FNM_LEADING_DIR))
            return is_whole ? 0 : FNM_NOMATCH;
        const Places *before = matcher.reached;
        matcher.reached = &turns[before == turns];
        take(&matcher, before, text, at);
    }
    return FNM_NOMATCH;
}
