#include "rules/phrases.h"

#include <string.h>

enum { MAX_GAP = 120, NEAR_GAP = 24, MAX_LINE = 2000 };

static bool is_letter_or_digit(char c)
{
    return (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

// The length of a terminal's colour code at `at`, or 0.
static size_t colour_length(const char *at)
{
    size_t length = str_starts(at, "\033[") ? 2 + strspn(at + 2, "0123456789;") : 0;
    return length && at[length] ? length + 1 : 0;
}

static size_t frame_indent(const char *line)
{
    const char *frame =
        memmem(line, MIN(strcspn(line, "\n"), MAX_GAP), "File \"", strlen("File \""));
    return frame ? (size_t)(frame - line) : SIZE_MAX;
}

// The code that a traceback quotes is left out, because it may hold a message that was never
// printed.
ReducedText reduce_text(Arena *arena, const char *text)
{
    size_t length = strlen(text);
    ReducedText reduced = {text, arena_buffer(arena, length + 1),
                           arena_buffer(arena, (length + 1) * sizeof(uint32_t))};
    size_t indent = SIZE_MAX;
    for (const char *line = text, *end; *line; line = end) {
        end = str_next_line(line);
        bool is_code = indent < (size_t)(end - line) && str_starts(line + indent, "  ");
        indent = is_code ? indent : frame_indent(line);
        for (const char *at = line; at < end && !is_code; at += MAX(colour_length(at), 1))
            if (is_letter_or_digit(*at)) {
                reduced.places[reduced.count] = (uint32_t)(at - text);
                reduced.letters[reduced.count++] = (char)(*at | ' ');
            }
    }
    reduced.letters[reduced.count] = '\0';
    return reduced;
}

const char *line_around(Arena *arena, const char *text, const char *at)
{
    const char *start = at;
    while (start > text && start[-1] != '\n' && start[-1] != '\r' && at - start < MAX_LINE / 2)
        start--;
    return str_trim(arena, plain_line(arena, start));
}

const char *plain_line(Arena *arena, const char *start)
{
    Text line = {.arena = arena};
    for (const char *at = start; *at && !strchr("\r\n", *at) && line.length < MAX_LINE;) {
        size_t colour = colour_length(at);
        text_add_bytes(&line, at, colour ? 0 : 1);
        at += MAX(colour, 1);
    }
    return text_string(&line);
}

typedef struct {
    const char *letters;
    size_t length;
    bool starts_word, ends_word;
} Choice;

// The part of a phrase between two gaps.
typedef struct {
    VEC(Choice) choices;
    bool is_near; // it must be close to the piece before it, and on the same line
} Piece;

typedef VEC(Piece) Pieces;

static Pieces pieces_of(Arena *arena, const char *phrase)
{
    Pieces pieces = {0};
    for (const char *at = phrase; *at; at += *at != '\0') {
        size_t length = strcspn(at, "*~");
        Piece piece = {.is_near = at > phrase && at[-1] == '~'};
        Strings choices = str_split(arena, str_slice(arena, at, length), ";");
        EACH (choice, &choices) {
            ReducedText reduced = reduce_text(arena, *choice);
            PUSH(arena, &piece.choices,
                 {reduced.letters, reduced.count, **choice == '^', str_ends(*choice, "$")});
        }
        PUSH(arena, &pieces, piece);
        at += length;
    }
    return pieces;
}

// The choice's first match at or after `from` that starts within `most` letters, or NULL.
static const char *find_choice(const ReducedText *reduced, const Choice *choice, const char *from,
                               size_t most)
{
    size_t left = reduced->count - (size_t)(from - reduced->letters);
    const char *end = from + MIN(left, most + choice->length);
    for (; (from = memmem(from, (size_t)(end - from), choice->letters, choice->length)); from++) {
        const uint32_t *places = reduced->places + (from - reduced->letters);
        bool starts_word = !places[0] || !is_letter_or_digit(reduced->text[places[0] - 1]);
        bool ends_word = !is_letter_or_digit(reduced->text[places[choice->length - 1] + 1]);
        if (starts_word >= choice->starts_word && ends_word >= choice->ends_word)
            return from;
    }
    return NULL;
}

static bool are_on_one_line(const ReducedText *reduced, const char *first, const char *last)
{
    uint32_t from = reduced->places[first - reduced->letters],
             to = reduced->places[last - reduced->letters];
    return to - from < MAX_LINE && !memchr(reduced->text + from, '\n', to - from);
}

// Whether the pieces after the first follow, each at its nearest place.
static bool rest_follows(const ReducedText *reduced, const char *from, const Pieces *pieces)
{
    for (size_t i = 1; i < pieces->count && from; i++) {
        const Piece *piece = &pieces->items[i];
        const char *nearest = NULL;
        EACH (choice, &piece->choices) {
            const char *at =
                find_choice(reduced, choice, from, piece->is_near ? NEAR_GAP : MAX_GAP);
            if (!at || (piece->is_near && !are_on_one_line(reduced, from - 1, at)))
                continue;
            at += choice->length;
            nearest = nearest && nearest < at ? nearest : at;
        }
        from = nearest;
    }
    return from != NULL;
}

Strings phrase_places(Arena *arena, const ReducedText *reduced, const char *phrase)
{
    enum { LAST_FEW = 4 };
    Strings places = {0};
    Pieces pieces = pieces_of(arena, phrase);
    if (!pieces.count)
        return places;
    EACH (choice, &pieces.items[0].choices) {
        const char *last[LAST_FEW] = {0};
        size_t count = 0;
        for (const char *at = reduced->letters;
             (at = find_choice(reduced, choice, at, reduced->count)); at++)
            if (rest_follows(reduced, at + choice->length, &pieces))
                last[count++ % LAST_FEW] = reduced->text + reduced->places[at - reduced->letters];
        for (size_t i = 0; i < MIN(count, LAST_FEW); i++)
            PUSH(arena, &places, last[i]);
    }
    return places;
}
