#include "machine/name_words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "tables/archs.h"
#include "tables/name_words.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define TIMES "\u00D7"

// Whether `rest` can follow a word that was run together with it.
static bool starts_word(const char *rest, Vendor vendor)
{
    size_t letters = strspn(rest, LETTERS);
    return *rest && (letters <= 2 || leading_word_length(rest, vendor) || str_equal(rest, "black"));
}

// Where the first of the words that were run together ends.
static size_t first_word_length(const char *word, Vendor vendor)
{
    size_t length = leading_word_length(word, vendor);
    if (length && starts_word(word + length, vendor))
        return length;
    size_t letters = strspn(word, LETTERS), digits = strspn(word + letters, DIGITS);
    // A letter may belong to the number, as in "v100spcie".
    for (length = letters + digits; digits && length <= letters + digits + 1 && word[length];
         length++)
        if (trailing_word_length(word + length, vendor))
            return length;
    length = trailing_word_length(word, vendor);
    return length && trailing_word_length(word + length, vendor) ? length : strlen(word);
}

// Whether a number continues a series' letters: "H-100" and "MI 300X" are each one word.
static bool belongs_to_number(const char *letters, const char *word)
{
    return isdigit((unsigned char)*word) && is_series_letters(letters);
}

Strings name_split(Arena *arena, const char *text, Vendor vendor)
{
    char *plain = str_lower(arena, text);
    for (char *c = plain; *c; c++)
        if (!strchr(LETTERS DIGITS, *c))
            *c = ' ';
    Strings words = {0}, pieces = str_split(arena, plain, " ");
    EACH (piece, &pieces)
        for (const char *at = *piece; *at;) {
            size_t length = first_word_length(at, vendor);
            const char *word = str_slice(arena, at, length);
            if (words.count && belongs_to_number(words.items[words.count - 1], word))
                word = str_format(arena, "%s%s", words.items[--words.count], word);
            PUSH(arena, &words, word);
            at += length;
        }
    return words;
}

static void move_word(Strings *words, size_t from, size_t to)
{
    const char *word = words->items[from];
    for (; from < to; from++)
        words->items[from] = words->items[from + 1];
    for (; from > to; from--)
        words->items[from] = words->items[from - 1];
    words->items[to] = word;
}

// "Ada 6000" is "6000 Ada", "6000 PRO" is "PRO 6000", and "4070S" is "4070 SUPER".
static void order_as_nvidia(Arena *arena, Strings *model)
{
    if (model->count > 1 && arch_is_generation(model->items[0]))
        move_word(model, 0, 1);
    if (model->count > 1 && str_equal(model->items[1], "pro") &&
        isdigit((unsigned char)*model->items[0]))
        move_word(model, 1, 0);
    if (model->count && safe_fnmatch("[1-5][06][5-8]0s", model->items[0], 0) == 0) {
        model->items[0] = str_slice(arena, model->items[0], strlen("4070"));
        PUSH(arena, model, "super");
        move_word(model, model->count - 1, 1);
    }
}

NameWords name_sort(Arena *arena, const Strings *words, Vendor vendor)
{
    NameWords name = {0};
    EACH (word, words) {
        if (vendor == VENDOR_NVIDIA && !name.model.count && is_brand_word(*word))
            PUSH(arena, &name.brands, *word);
        else if (!is_noise_word(*word, vendor))
            PUSH(arena, &name.model, *word);
    }
    if (vendor == VENDOR_NVIDIA)
        order_as_nvidia(arena, &name.model);
    // People go on calling the later workstation cards Quadro, as in "Quadro RTX A6000".
    if (name.brands.count && name.model.count && str_equal(name.brands.items[0], "quadro") &&
        safe_fnmatch("[at][0-9]*", name.model.items[0], 0) == 0)
        name.brands.count = 0;
    return name;
}

static size_t times_length(const char *text)
{
    return str_starts(text, TIMES) ? strlen(TIMES) : strspn(text, "xX*") > 0;
}

static const char *after_count(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    if (!digits || digits > 2)
        return text;
    const char *sign = text + digits + strspn(text + digits, " "),
               *rest = sign + times_length(sign);
    rest += strspn(rest, " _-");
    return rest > text + digits && *rest ? rest : text;
}

// Finds a trailing count such as "x8". The "x" must follow a space or a digit, since the X of "RTX
// 40" or "MI300X 8" is part of the name.
static size_t length_before_count(const char *text)
{
    for (const char *at = text; *at; at++) {
        bool is_apart = at > text && strchr(" _-" DIGITS, at[-1]);
        size_t sign = *at == ':' ? 1 : is_apart ? times_length(at) : 0;
        const char *count = at + sign + (sign && at > text && at[-1] == ' ' && at[sign] == ' ');
        size_t digits = strspn(count, DIGITS);
        bool follows_number = strcspn(text, DIGITS) < (size_t)(at - text);
        if (sign && digits && digits <= 2 && !count[digits] && (follows_number || *at == ':'))
            return (size_t)(at - text);
    }
    return strlen(text);
}

const char *name_without_count(Arena *arena, const char *text)
{
    text = after_count(str_trim(arena, text));
    text += strncasecmp(text, "gpu:", strlen("gpu:")) == 0 ? strlen("gpu:") : 0;
    return str_trim(arena, str_slice(arena, text, length_before_count(text)));
}
